import type { Config } from '../config/config.ts';
import { own } from '../config/own.ts';
import type { Client } from '../config/schemas/clients.ts';
import { withoutLocalPrefix } from './destination.ts';

function matches(pattern: string, name: string): boolean {
  const spellings = [name, withoutLocalPrefix(name)];
  if (pattern.endsWith('*')) return spellings.some((spelling) => spelling.startsWith(pattern.slice(0, -1)));
  return withoutLocalPrefix(pattern) === withoutLocalPrefix(name);
}

/** Whether a client may ask for a name, or for what that name is an alias of. A profile's own routes are not checked. */
export function mayAskFor({ models }: Client, name: string, config: Config): boolean {
  if (!models) return true;
  const target = own(config.aliases, name) ?? name;
  return models.some((pattern) => matches(pattern, name) || matches(pattern, target));
}
