import type { Decision } from '../records/decision-log.ts';
import { type Block, blocksBefore, linesOf, parseRecord } from '../records/read-lines.ts';
import { sealedBlocks, type Wanted } from './archive.ts';
import { segments } from './segments.ts';
import { type DecisionFilter, filterTerms, needlesOf, termsOf } from './terms.ts';

export interface DecisionQuery extends DecisionFilter {
  since?: string;
  until?: string;
  limit: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface DecisionPage {
  /** The one that ended last comes first. */
  decisions: Decision[];
  /** Absent once the whole log has been searched. */
  next?: string;
}

async function* candidates(dataDir: string, cursor: string, wanted: Wanted): AsyncGenerator<[id: string, Block]> {
  let [resumeIn, offset] = cursor.split('.');
  for await (const { id, file, stem = '' } of segments(dataDir)) {
    if (resumeIn && resumeIn !== id) continue;
    const before = resumeIn ? Number(offset) : Infinity;
    resumeIn = undefined;
    for await (const block of file ? blocksBefore(file, before) : sealedBlocks(stem, before, wanted)) yield [id, block];
  }
}

function matching(line: string, needles: readonly string[], { terms, sinceMs, untilMs }: Wanted): Decision | undefined {
  if (!needles.every((needle) => line.includes(needle))) return undefined;
  const timeMs = Date.parse(/"time":"(.*?)"/.exec(line)?.[1] ?? '');
  const decision = timeMs >= sinceMs && timeMs <= untilMs ? parseRecord<Decision>(line) : undefined;
  return decision && terms.every((term) => termsOf(decision).includes(term)) ? decision : undefined;
}

/** A page of the decision log. It comes back short, with a cursor, if the search takes longer than `patienceMs`. */
export async function findDecisions(dataDir: string, query: DecisionQuery, patienceMs: number): Promise<DecisionPage> {
  const deadline = Date.now() + patienceMs;
  const needles = needlesOf(query);
  const wanted = {
    terms: filterTerms(query),
    sinceMs: query.since ? Date.parse(query.since) : 0,
    untilMs: query.until ? Date.parse(query.until) : Infinity,
  };
  const decisions: Decision[] = [];
  for await (const [id, block] of candidates(dataDir, query.cursor ?? '', wanted)) {
    const lines = needles.every((needle) => block.bytes.includes(needle)) ? [...linesOf(block)] : [];
    for (const [line, offset] of lines.reverse()) {
      const decision = matching(line, needles, wanted);
      if (decision && decisions.push(decision) === query.limit) return { decisions, next: `${id}.${offset}` };
    }
    if (Date.now() > deadline) return { decisions, next: `${id}.${block.start}` };
  }
  return { decisions };
}
