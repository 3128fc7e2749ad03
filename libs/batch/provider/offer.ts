import type { Config } from '../../config/config.ts';
import { own } from '../../config/own.ts';
import type { Spec } from '../types.ts';

const DEFAULTS = { priceFactor: 0.5, minSeconds: 3600 };

export function priceFactor({ providers }: Config, provider: string): number {
  return own(providers, provider)?.batch_price_factor ?? DEFAULTS.priceFactor;
}

/** Whether the configuration and the time that is left let a batch use a provider's batch API. */
export function mayUseBatchApi(
  config: Config,
  spec: Pick<Spec, 'client' | 'live' | 'expiresAt'>,
  provider: string,
): boolean {
  const settings = own(config.providers, provider);
  const client = config.clients.find(({ name }) => name === spec.client);
  if (spec.live || !settings || !client || settings.provider_batch === false || client.provider_batch === false)
    return false;
  // The answer cache sees only what goes through the dispatcher.
  return !client.cache && spec.expiresAt - Date.now() >= (settings.batch_min_seconds ?? DEFAULTS.minSeconds) * 1000;
}
