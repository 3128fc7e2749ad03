import type { IncomingHttpHeaders } from 'node:http';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import type { Config } from '../../libs/config/config.ts';
import type { Client } from '../../libs/config/schemas/clients.ts';
import { presentedKeyHashes } from '../../libs/host/credentials.ts';
import { perConfig } from '../../libs/routing/per-config.ts';

const clientsByKey = perConfig((config) => new Map(config.clients.map((client) => [client.key_sha256, client])));

function refusal(hashes: readonly string[], config: Config): string {
  if (hashes.length === 0) return 'No API key was given. Send one as "Authorization: Bearer KEY" or "x-api-key: KEY".';
  if (hashes.some((hash) => hash === config.admin_key_sha256)) {
    return "The admin key is for /system only. Use a client's key.";
  }
  return 'The API key belongs to no client.';
}

export function authenticate(headers: IncomingHttpHeaders, config: Config): Client {
  const hashes = presentedKeyHashes(headers);
  for (const hash of hashes) {
    const client = clientsByKey(config).get(hash);
    if (client) return client;
  }
  throw new GatewayError({ status: 401, code: 'invalid_api_key', message: refusal(hashes, config) });
}
