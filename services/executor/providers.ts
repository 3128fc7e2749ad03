import type { Config } from '../../libs/config/config.ts';
import { readProviderKey } from '../../libs/config/provider-keys.ts';
import type { Provider } from '../../libs/config/schemas/providers.ts';
import { endpointOf, type Upstream } from './upstream.ts';

function upstreamOf(provider: Provider, key: string): Upstream {
  const timeoutMs = Math.ceil(provider.timeout_seconds * 1000);
  const endpoint = endpointOf(provider.base_url + (provider.type === 'anthropic' ? '/v1' : ''), key, timeoutMs);
  return { endpoint, slots: provider.concurrency };
}

/** The providers whose key this process can read, by lane. */
export async function readProviders(
  config: Config | undefined,
  configDir: string,
  onError: (error: unknown) => void,
): Promise<Map<string, Upstream>> {
  const upstreams = new Map<string, Upstream>();
  for (const [name, provider] of Object.entries(config?.providers ?? {})) {
    const key = await readProviderKey(configDir, name, provider, process.env).catch(onError);
    if (key) upstreams.set(name, upstreamOf(provider, key));
  }
  return upstreams;
}
