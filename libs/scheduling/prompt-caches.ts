import { LRUCache } from 'lru-cache';
import { Roster } from '../common/roster.ts';
import { promptTotal } from '../pricing/cost.ts';
import type { PrefixHash } from '../protocol/prefix.ts';
import type { CacheMarks, CachePoint } from '../protocol/types.ts';
import { adviseTtl } from '../routing/tiers/ttl.ts';
import { MINUTE_MS } from './bucket.ts';
import type { Claim, Grant, Result } from './claim.ts';

/** Most models cache nothing shorter, and below it there is little to save. */
export const MIN_CACHED_TOKENS = 1024;
const LIFE_MS = { '5m': 5 * MINUTE_MS, '1h': 60 * MINUTE_MS };
const MAX_PREFIXES = 50_000;
/** A write costs a quarter more than plain input, and a read saves nine tenths. */
const READS_PER_WRITE_TO_PAY = 0.25 / 0.9;
/** Markers get this many tokens to show that they pay. */
const TRIAL_TOKENS = 50_000;

/** What is known of one prefix on one route. */
interface Prefix {
  route: string;
  /** Requests that had it, with no gap between them that a cache could not span. */
  seen: number;
  seenAt: number;
  /** Before the last of them. */
  gapMs: number;
  /** It was the whole prompt of one of them. */
  whole?: boolean;
  cachedUntil: number;
  lifeMs: number;
  /** The claim that is writing it to the cache. */
  writer?: string;
  /** The provider was asked to cache it, and did not. */
  ignored?: boolean;
  /** The least that the provider has counted for a prompt that began with it. */
  countedTokens?: number;
}

type Found = readonly [hash: PrefixHash, prefix: Prefix];

const onRoute = (prefixes: readonly Prefix[] | undefined, route: string): Prefix | undefined =>
  prefixes?.find((prefix) => prefix.route === route);

/** A prefix has no more tokens than a whole prompt that began with it, and its text was held at a token a byte. */
function spared(known: readonly Found[]): number {
  let most = 0;
  for (const [{ textBytes }, { countedTokens = Infinity }] of known) most = Math.max(most, textBytes - countedTokens);
  return most;
}

/** What a claim would do with the provider's cache, were it sent now. */
interface Intent {
  /** All that is known of its prompt. */
  known: Found[];
  /** Of all that it reads and writes. */
  prefixes: Prefix[];
  ttl: CacheMarks['ttl'];
  points: CachePoint[];
  /** Shared with others, worth waiting for, and not yet cached. */
  writes?: Prefix;
}

/** The providers' prompt caches, as far as our own calls tell: what repeats, what is cached, and who is writing it. */
export class PromptCaches {
  readonly #prefixes = new LRUCache<string, Prefix[]>({ max: MAX_PREFIXES });
  readonly #sent = new Roster<string, Intent>();
  /** What a claim was last found to wait for. It is asked at every review, and an intent is costly to work out. */
  readonly #awaited = new WeakMap<Claim, Prefix>();
  /** By route, the recent tokens that our markers had written and read. */
  readonly #returns = new LRUCache<string, { written: number; read: number }>({ max: 1000 });

  see(claim: Claim, now: number): void {
    if (claim.again) return;
    for (const hash of claim.prefixes ?? []) {
      const prefix = onRoute(this.#prefixes.get(hash.hash), claim.route) ?? this.#add(hash.hash, claim.route, now);
      prefix.gapMs = now - prefix.seenAt;
      prefix.seen = prefix.gapMs > LIFE_MS['1h'] ? 1 : prefix.seen + 1;
      if (hash.tokens <= (claim.sharedTokens ?? 0)) prefix.seen = Math.max(prefix.seen, 2);
      prefix.seenAt = now;
      prefix.whole ||= hash === claim.prefixes?.at(-1);
    }
  }

  /** An entry can be read only once its writer's answer has begun. Whoever goes before that pays for it again. */
  mustFollow(claim: Claim, now: number): boolean {
    if (claim.caching === undefined) return false;
    if (this.#awaited.get(claim)?.writer !== undefined) return true;
    const { writes } = this.#intent(claim, now);
    if (writes?.writer === undefined) return false;
    this.#awaited.set(claim, writes);
    return true;
  }

  take(claim: Claim, now: number): Grant {
    if (!claim.prefixes) return {};
    const intent = this.#intent(claim, now);
    const sparedTokens = spared(intent.known);
    this.#sent.set(claim.id, intent);
    const { points, ttl } = intent;
    const writes = claim.caching ? intent.prefixes.filter((prefix) => prefix.cachedUntil <= now && !prefix.writer) : [];
    for (const prefix of writes) prefix.writer = claim.id;
    return { sparedTokens, cache: points.length > 0 ? { points, ttl } : undefined, leads: writes.length > 0 };
  }

  /** The claim's answer has begun, so what it wrote can be read. */
  begun(claim: Claim, now: number): void {
    const intent = this.#sent.get(claim.id);
    for (const prefix of intent?.prefixes ?? []) {
      if (prefix.cachedUntil <= now) prefix.lifeMs = LIFE_MS[intent?.ttl ?? '5m'];
      prefix.cachedUntil = now + prefix.lifeMs;
      prefix.writer = undefined;
    }
  }

  release(claim: Claim, result: Result | undefined, now: number): void {
    const intent = this.#sent.get(claim.id);
    if (!intent) return;
    const usage = result?.end === 'answered' && !result.usage?.estimated ? result.usage : undefined;
    if (usage) this.begun(claim, now);
    this.#sent.delete(claim.id);
    for (const prefix of intent.prefixes) if (prefix.writer === claim.id) prefix.writer = undefined;
    if (!usage) return;

    for (const [, prefix] of claim.countable ? intent.known : []) {
      prefix.countedTokens = Math.min(prefix.countedTokens ?? Infinity, promptTotal(usage));
    }
    if (intent.points.length === 0) return;
    const written = usage.cacheWrite + usage.cacheWriteLong;
    if (written + usage.cacheRead === 0) {
      const found = intent.known.map(([, prefix]) => prefix);
      const tooShort = found.slice(0, found.indexOf(intent.prefixes.at(-1) as Prefix) + 1);
      for (const prefix of tooShort) Object.assign(prefix, { ignored: true, cachedUntil: 0 });
    }
    const before = this.#returns.get(claim.route) ?? { written: 0, read: 0 };
    this.#returns.set(claim.route, {
      written: before.written * 0.99 + written,
      read: before.read * 0.99 + usage.cacheRead,
    });
  }

  /** For each route that has some of a prompt cached, about how many tokens. */
  warmTokens(hashes: readonly PrefixHash[], now: number): Record<string, number> {
    const warm: Record<string, number> = {};
    for (const { hash, tokens } of hashes) {
      for (const { route, cachedUntil } of this.#prefixes.peek(hash) ?? []) if (cachedUntil > now) warm[route] = tokens;
    }
    return warm;
  }

  #add(hash: string, route: string, now: number): Prefix {
    const prefix: Prefix = { route, seen: 0, seenAt: now, gapMs: 0, whole: false, cachedUntil: 0, lifeMs: 0 };
    this.#prefixes.set(hash, this.#prefixes.peek(hash)?.concat(prefix) ?? [prefix]);
    return prefix;
  }

  #found({ prefixes = [], route }: Claim): Found[] {
    const found: Found[] = [];
    for (const hash of prefixes) {
      const prefix = onRoute(this.#prefixes.peek(hash.hash), route);
      if (prefix) found.push([hash, prefix]);
    }
    return found;
  }

  /** Where a prefix that came twice has seldom come again, it must come three times. */
  #timesToRepeat(route: string): number {
    const { written = 0, read = 0 } = this.#returns.get(route) ?? {};
    return written > TRIAL_TOKENS && read < written * READS_PER_WRITE_TO_PAY ? 3 : 2;
  }

  #intent(claim: Claim, now: number): Intent {
    const marking = claim.caching === 'marked';
    const known = this.#found(claim);
    const found = marking ? known.filter(([{ point }, { ignored }]) => point && !ignored) : known;
    const cached = found.findLast(([, prefix]) => prefix.cachedUntil > now);
    const times = marking ? this.#timesToRepeat(claim.route) : 2;
    const shared = found.findLast(([, prefix]) => prefix.seen >= times);
    const uncachedTokens = (shared?.[0].tokens ?? 0) - (cached?.[0].tokens ?? 0);
    const writes = uncachedTokens >= MIN_CACHED_TOKENS ? shared?.[1] : undefined;
    if (!marking) return { known, prefixes: found.map(([, prefix]) => prefix), ttl: '5m', points: [], writes };

    const { seen = 1, gapMs = 0, whole = false } = shared?.[1] ?? {};
    const ttl = adviseTtl(seen - 1, gapMs / MINUTE_MS);
    const lasts = gapMs <= LIFE_MS[ttl];
    // A prompt that extends an earlier one is a conversation, whose next turn will extend this one. Where many extend
    // the same one, they are branches, which may each end there.
    const continues = whole && seen <= times + 1;
    const wanted = new Set([cached, ...(lasts ? [shared, continues ? found.at(-1) : undefined] : [])]);
    const marked = found.filter((entry) => wanted.has(entry));
    const points = marked.map(([{ point }]) => point as CachePoint);
    return { known, prefixes: marked.map(([, prefix]) => prefix), ttl, points, writes: lasts ? writes : undefined };
  }
}
