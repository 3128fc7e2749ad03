import { hash, scryptSync } from 'node:crypto';
import { LRUCache } from 'lru-cache';

/** A conversation repeats its secrets on every turn. The keys are digests, so no secret outlives its request. */
const recent = new LRUCache<string, string>({ max: 4096 });

/**
 * 16 hex digits that name a secret. With a salt, a reader of the logs cannot test guesses at all. Without one, each
 * guess costs a millisecond and a megabyte of scrypt, where a plain digest would cost nanoseconds.
 */
export function fingerprint(secret: string, salt: string): string {
  const digest = hash('sha256', `${salt}\0${secret}`);
  if (salt) return digest.slice(0, 16);
  const known = recent.get(digest) ?? scryptSync(digest, 'turnout', 8, { N: 1024 }).toString('hex');
  recent.set(digest, known);
  return known;
}
