import { createRequire } from 'node:module';

/** Finding one match can take a pass over the whole text, so counting them all could take quadratic time. */
export const MAX_HITS = 100;
/** A backtracking engine tries at most this many ways through a plain pattern, at each place in the text. */
const MAX_WAYS = 5000;

const TOKEN = /\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{\d+,?\d*\}|\(\?:|./gsu;
/** What JavaScript and RE2 read alike, and that matches in one way only. */
const PLAIN_ATOM = /^(?:\\[bdwnt\W]|\[\^?[\w ,.;:'"/-]+\]|[^\\[*+{?])$/u;
const REPEAT = /^(?:[*+]|\{\d+,\d*\})$/;

export interface Pattern {
  /** The number of matches that are not empty and do not overlap, up to `limit`; 1 if all matches are empty. */
  hits(text: string, limit: number): number;
}

interface Group {
  /** Through the alternatives that are complete. */
  ways: number;
  /** Through the current alternative, before its last atom. */
  before: number;
  last: number;
}

/** How many ways lead through a pattern. Infinite if it repeats, or holds anything that only RE2 should read. */
function waysThrough(tokens: readonly string[]): number {
  const outer: Group[] = [];
  const total = ({ ways, before, last }: Group): number => ways + before * last;
  const then = ({ ways, before, last }: Group, next: number): Group => ({ ways, before: before * last, last: next });
  let group: Group = { ways: 0, before: 1, last: 1 };
  for (const [at, token] of tokens.entries()) {
    if (token === '(' || token === '(?:') {
      outer.push(group);
      group = { ways: 0, before: 1, last: 1 };
    } else if (token === ')') group = then(outer.pop() ?? { ways: Infinity, before: 1, last: 1 }, total(group));
    else if (token === '|') group = { ways: total(group), before: 1, last: 1 };
    else if (token === '?' && tokens[at - 1] !== '(') group.last++;
    else if (PLAIN_ATOM.test(token)) group = then(group, 1);
    else return Infinity;
  }
  return outer.length > 0 ? Infinity : total(group);
}

/** `next` gives the length of the next match, or -1. */
function countHits(next: () => number, limit: number): number {
  let hits = 0;
  let tries = 0;
  for (let length = next(); length >= 0; length = next()) {
    tries++;
    if ((length > 0 && ++hits >= limit) || limit === 1 || tries >= MAX_HITS) break;
  }
  return hits || Math.min(tries, 1);
}

function nativePattern(tokens: readonly string[]): Pattern {
  const source = tokens.map((token) => (token === '.' ? '[^\\n]' : token)).join('');
  const regex = new RegExp(source, source === source.toLowerCase() ? 'gu' : 'giu');
  return {
    hits(text, limit) {
      regex.lastIndex = 0;
      if (limit === 1) return Number(regex.test(text));
      const matches = text.matchAll(regex);
      return countHits(() => matches.next().value?.[0].length ?? -1, limit);
    },
  };
}

function re2Pattern(source: string): Pattern {
  const { RE2JS }: typeof import('re2js') = createRequire(import.meta.url)('re2js');
  const regex = RE2JS.compile(source, RE2JS.CASE_INSENSITIVE);
  return {
    hits(text, limit) {
      if (limit === 1) return Number(regex.test(text));
      const matcher = regex.matcher(text);
      return countHits(() => (matcher.find() ? matcher.end() - matcher.start() : -1), limit);
    },
  };
}

/**
 * Compiles a pattern for lowercase text, to run in linear time. Lists of keywords, which most patterns are, cannot
 * backtrack far, and JavaScript's own engine loads and runs them several times as fast as RE2. Throws on bad syntax.
 */
export function compilePattern(source: string): Pattern {
  if (source === '.*') return { hits: () => 1 };
  // GNU grep's marks for the start and the end of a word.
  const tokens = (source.normalize().match(TOKEN) ?? []).map((token) =>
    token === '\\<' || token === '\\>' ? '\\b' : token,
  );
  if (waysThrough(tokens) <= MAX_WAYS) {
    try {
      return nativePattern(tokens);
    } catch {
      // RE2 allows more, such as \- outside brackets, and words the error otherwise.
    }
  }
  return re2Pattern(tokens.join(''));
}

/** Whether a repeated group holds a repetition, or two alternatives that start alike: `(a+)+`, `(a|ab)*`. */
export function mayHangElsewhere(source: string): boolean {
  const tokens = source.match(TOKEN) ?? [];
  const open: { ambiguous: boolean; starts: Set<string | undefined> }[] = [];
  for (const [at, token] of tokens.entries()) {
    const next = tokens[at + 1];
    const closed = token === ')' ? open.pop() : undefined;
    if (closed?.ambiguous && REPEAT.test(next ?? '')) return true;
    const group = open.at(-1);
    if (token === '(' || token === '(?:') open.push({ ambiguous: false, starts: new Set([next]) });
    else if (!group) continue;
    else if (token === '|') {
      group.ambiguous ||= group.starts.has(next) || group.starts.has('.') || next === '.';
      group.starts.add(next);
    } else group.ambiguous ||= token === '?' || REPEAT.test(token) || closed?.ambiguous === true;
  }
  return false;
}
