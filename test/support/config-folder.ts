import { hash } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';

export const ADMIN_KEY = 'admin-key';
export const PROVIDER_KEY = 'provider-key';
export const keyOf = (client: string): string => `key-of-${client}`;

/** What the simulated providers charge by default, in dollars per million tokens. */
export const PRICES = { input: 2, cache_read: 0.2, cache_write: 2.5, cache_write_1h: 4, output: 10 };

export interface TestConfig {
  /** By name, each with its fields of clients.yaml. A client is hybrid unless it says otherwise. */
  clients?: Record<string, object>;
  /** By name, each with its fields of providers.yaml. The model `big` has PRICES unless `prices` is given. */
  providers?: Record<string, { upstream: { url: string }; type?: string } & Record<string, unknown>>;
  /** All of profiles.yaml. */
  profiles?: object;
  /** Further files, by their path in the folder. */
  files?: Record<string, string>;
}

function filesOf({ clients, providers, profiles, files }: TestConfig): Record<string, string> {
  const clientList = Object.entries(clients ?? {}).map(([name, fields]) => ({
    name,
    key_sha256: name === 'default' ? undefined : hash('sha256', keyOf(name)),
    policy: 'hybrid',
    ...fields,
  }));
  const providerList = Object.entries(providers ?? {}).map(([name, { upstream, type = 'openai', ...fields }]) => [
    name,
    { type, base_url: type === 'openai' ? `${upstream.url}/v1` : upstream.url, prices: { big: PRICES }, ...fields },
  ]);
  return {
    ...Object.fromEntries(providerList.map(([name]) => [`keys/${name}`, PROVIDER_KEY])),
    ...(providers && { 'providers.yaml': stringify({ providers: Object.fromEntries(providerList) }) }),
    ...(clients && { 'clients.yaml': stringify({ clients: clientList }) }),
    ...(profiles && { 'profiles.yaml': stringify(profiles) }),
    ...files,
  };
}

/** Writes the files that `config` speaks of, and leaves the others. */
export async function writeConfig(dir: string, config: TestConfig): Promise<void> {
  for (const [name, text] of Object.entries(filesOf(config))) {
    const path = join(dir, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.new`, text);
    await rename(`${path}.new`, path);
  }
}
