import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

/**
 * The SHA-256 of each key that a request presents, `Authorization` first. Only hashes are ever compared, so the time
 * that a comparison takes tells nothing of a key.
 */
export function presentedKeyHashes(headers: IncomingHttpHeaders): string[] {
  const keys = [/^bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1], headers['x-api-key']];
  return keys.filter((key): key is string => typeof key === 'string' && key !== '').map((key) => hash('sha256', key));
}
