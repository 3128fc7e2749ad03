import type { Config } from './config.ts';
import { type Client, clientSchema } from './schemas/clients.ts';

const DEFAULT_OPTIMIZER_USD = 1;

/** A caller inside the gateway. It has no key, and no client of clients.yaml can have its name. $0 keeps it local. */
export function internalClient(name: `@${string}`, daily_usd: number): Client {
  const policy = daily_usd > 0 ? 'hybrid' : 'local-only';
  return { ...clientSchema.parse({ name: 'internal', policy, budget: { daily_usd } }), name };
}

export function optimizerClient(config: Config): Client {
  return internalClient('@optimizer', config.optimizer?.daily_usd ?? DEFAULT_OPTIMIZER_USD);
}
