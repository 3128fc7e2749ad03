import type { FileReport } from './report.ts';
import { type Client, clientSchema } from './schemas/clients.ts';

/** They exist whether or not clients.yaml lists them. */
export const BUILT_IN_CLIENTS: readonly string[] = ['default', 'open-webui'];

/** The SHA-256 of each key that is kept in a file of its own. */
export interface KeyHashes {
  admin?: string;
  default?: string;
  openWebui?: string;
}

/** Checks the clients of clients.yaml, and adds the built-in ones after them. */
export function completeClients(listed: readonly Client[], hashes: KeyHashes, report: FileReport): Client[] {
  const builtIn = new Map([
    ['default', hashes.default],
    ['open-webui', hashes.openWebui],
  ]);
  const unlisted = BUILT_IN_CLIENTS.filter((name) => !listed.some((client) => client.name === name)).map((name) =>
    clientSchema.parse({ name, policy: 'local-only' }),
  );
  const names = new Set<string>();
  const keyOwners = new Map<string, string>();

  return [...listed, ...unlisted].map((client, index) => {
    const { name } = client;
    const error = (field: string, cause: string, fix: string): void =>
      report.error({ path: index < listed.length ? ['clients', index, field] : [], cause, fix });

    if (names.has(name)) error('name', 'another client has this name', 'rename one or merge the two');
    names.add(name);
    if (builtIn.has(name) && client.key_sha256) {
      error(
        'key_sha256',
        `the built-in client ${name} gets its key from a file`,
        'remove the field or rename the client',
      );
    } else if (!builtIn.has(name) && !client.key_sha256) {
      error('key_sha256', 'missing', 'add the SHA-256 of the key: printf %s "$KEY" | sha256sum');
    }

    const hash = client.key_sha256 ?? builtIn.get(name);
    if (hash === undefined) return client;
    const other = hash === hashes.admin ? 'the administrator' : keyOwners.get(hash);
    if (other) error('key_sha256', `${name} has the same key as ${other}`, 'give each a key of its own');
    keyOwners.set(hash, name);
    return { ...client, key_sha256: hash };
  });
}
