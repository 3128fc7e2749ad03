import type { Client } from '../config/schemas/clients.ts';
import type { Hint, Plan, Route } from './types.ts';

/** Keeps the header far below the limits of clients and proxies, even if every character has to be encoded. */
const MAX_NAME_CHARACTERS = 256;

function percentEncode(text: string, unsafe: RegExp): string {
  return text
    .slice(0, MAX_NAME_CHARACTERS)
    .replace(unsafe, (run) => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'));
}

function quote(text: string): string {
  return `"${percentEncode(text, /[^ -~]+/g).replace(/["\\]/g, '\\$&')}"`;
}

/** The response's `X-Sibyl-Route`. Whatever is not printable ASCII is percent-encoded as UTF-8. */
export function routeHeader({ profile, rule = '' }: Plan, route: Route): string {
  const id = percentEncode(route.id, /[^!-~]+|[";,]/g);
  return profile === undefined ? id : `${id}; profile=${quote(profile)}; rule=${quote(rule)}`;
}

/** Reads the request's `X-Sibyl-Route`. A header that was sent twice arrives as a list, in which `local` wins. */
export function parseHint(header: string | undefined, client: Client): Hint {
  if (!header) return 'auto';
  const words = header.toLowerCase().split(/[\s,;"/]+/);
  if (words.includes('local')) return 'local';
  return client.allow_hint && words.includes('cloud') ? 'cloud' : 'auto';
}
