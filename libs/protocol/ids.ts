import { hash, randomUUID } from 'node:crypto';

export function newId(prefix: string): string {
  return prefix + randomUUID().replaceAll('-', '');
}

export function unixSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/**
 * `name` if it is at most `maxLength` letters, digits, `_` and `-`. Otherwise a stand-in that is, that differs from
 * those of other names, and that is the same on every turn, so that caches hold.
 */
export function portable(name: string, maxLength: number): string {
  if (name.length <= maxLength && /^[\w-]+$/.test(name)) return name;
  return `${name.slice(0, maxLength - 13).replace(/[^\w-]/g, '_')}_${hash('sha256', name).slice(0, 12)}`;
}
