import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { ifMissing } from '../common/if-missing.ts';

export const KEEP_MS = 30 * 86_400_000;
const STAMP = /turnout([0-9a-f]{24})$/;

let lastStamp = 0;

/** An id that sorts by age, so that a folder's listing is a page's order. */
export function sortableId(prefix: string): string {
  lastStamp = Math.max(lastStamp + 1, Date.now());
  return `${prefix}turnout${lastStamp.toString(16).padStart(12, '0')}${randomBytes(6).toString('hex')}`;
}

/** Whether a caller's text is an id of ours, and so safe in a path. */
export function isStoredId(id: string): boolean {
  return /^[a-z]+[_-]turnout[0-9a-f]{24}$/.test(id);
}

export function newestFirst(a: string, b: string): number {
  return (STAMP.exec(a)?.[1] ?? '') < (STAMP.exec(b)?.[1] ?? '') ? 1 : -1;
}

export async function readJson<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing(undefined));
  return text === undefined ? undefined : JSON.parse(text);
}

export interface Page<T> {
  items: T[];
  more: boolean;
}

/** The first `limit` of `ids` that follow `after` in the given order and that `load` finds. `after` need not exist. */
export async function pageOf<T>(
  ids: readonly string[],
  { limit, after, oldestFirst }: { limit: number; after?: string; oldestFirst?: boolean },
  load: (id: string) => Promise<T | undefined>,
): Promise<Page<T>> {
  const order = (a: string, b: string): number => (oldestFirst ? newestFirst(b, a) : newestFirst(a, b));
  const items: T[] = [];
  for (const id of ids.filter((id) => !after || (id !== after && order(after, id) < 0)).sort(order)) {
    const item = await load(id);
    if (item && items.push(item) > limit) break;
  }
  return { items: items.slice(0, limit), more: items.length > limit };
}
