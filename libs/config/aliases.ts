import { own } from './own.ts';
import type { FileReport } from './report.ts';

const MAX_HOPS = 8;

/** Follows aliases of aliases, so that a request needs one lookup. */
export function flattenAliases(aliases: Record<string, string>, report: FileReport): Record<string, string> {
  const flat: Record<string, string> = {};
  for (const [name, first] of Object.entries(aliases)) {
    let target = first;
    for (let hop = 1; hop < MAX_HOPS; hop++) target = own(aliases, target) ?? target;
    if (own(aliases, target) === undefined) flat[name] = target;
    else {
      report.error({
        path: ['aliases', name],
        cause: `leads round in a loop, or through more than ${MAX_HOPS} aliases`,
        fix: 'point it at a route or a profile',
      });
    }
  }
  return flat;
}
