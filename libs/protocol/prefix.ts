import { createHash } from 'node:crypto';
import { Note } from '../common/note.ts';
import { inputText, mediaUrl, type Part, type Tool, type Turn, withoutBillingLine } from './conversation.ts';
import { estimateTokens } from './facts.ts';
import type { CachePoint, ClientRequest } from './types.ts';

export interface PrefixHash {
  hash: string;
  /** An estimate of the prompt's tokens up to this point. */
  tokens: number;
  /** At least this many of the request's bytes are plain text before this point. */
  textBytes: number;
  /** Set where a cache marker can stand. */
  point?: CachePoint;
}

/** A place in a prompt. Each hash covers the one before it, so a walk can go on from any of them. */
interface Position {
  hash: string;
  bytes: number;
  /** How many of `bytes` the request does not hold as they are. */
  otherBytes: number;
  steps: number;
  nextStepBytes: number;
}

/** The way through one part. */
interface Stretch {
  from: Position;
  /** Names the role, before a message's first part. */
  opening: string;
  steps: Position[];
  /** The same as `from` for a part that no cache would see. */
  end: Position;
  blank?: boolean;
}

const STEP_BYTES = 2048;
/** The step doubles after every so many, so their number grows with the logarithm of the prompt's length. */
const STEPS_PER_DOUBLING = 4;
/** The first boundaries find other conversations with the same opening; the last find this one's earlier requests. */
const FIRST_BOUNDARIES = 6;
const LAST_BOUNDARIES = 20;
const OPENINGS = { system: '\0s', user: '\0u', assistant: '\0a' };

function partText(part: Part): string {
  switch (part.type) {
    case 'text':
      return withoutBillingLine(part.text);
    case 'call':
      return part.name + inputText(part);
    case 'result':
      return part.content.map(partText).join('');
    case 'image':
    case 'file':
      return createHash('sha256').update(mediaUrl(part)).digest('base64');
    default:
      return '';
  }
}

function plainBytes(part: Part): number {
  if (part.type === 'result') return part.content.reduce((sum, inner) => sum + plainBytes(inner), 0);
  return part.type === 'text' ? Buffer.byteLength(withoutBillingLine(part.text)) : 0;
}

function walk(from: Position, opening: string, text: string, textBytes: number): Stretch {
  let rest = Buffer.from(opening + text);
  const end = { ...from, otherBytes: from.otherBytes + rest.length - textBytes };
  const steps: Position[] = [];
  for (;;) {
    const chunk = rest.subarray(0, end.nextStepBytes - end.bytes);
    end.hash = createHash('sha256').update(end.hash).update(chunk).digest('base64url').slice(0, 22);
    end.bytes += chunk.length;
    rest = rest.subarray(chunk.length);
    if (rest.length === 0) return { from, opening, steps, end };
    end.nextStepBytes += STEP_BYTES * 2 ** Math.floor(++end.steps / STEPS_PER_DOUBLING);
    steps.push({ ...end });
  }
}

const START: Position = { hash: '', bytes: 0, otherBytes: 0, steps: 0, nextStepBytes: STEP_BYTES };
const THROUGH_PART = new Note<Stretch>();
const THROUGH_TOOLS = new Note<{ tools: Tool[]; stretch: Stretch }>();

const samePlace = (a: Position, b: Position): boolean =>
  a === b || (a.hash === b.hash && a.otherBytes === b.otherBytes);

function throughPart(from: Position, opening: string, part: Part): Stretch {
  const known = THROUGH_PART.get(part);
  if (known?.opening === opening && samePlace(known.from, from)) return known;
  const text = partText(part);
  if (text === '' && part.type !== 'result') return { from, opening, steps: [], end: from };
  const stretch = walk(from, opening, text, plainBytes(part));
  stretch.blank = part.type === 'text' && !/\S/.test(text);
  return THROUGH_PART.set(part, stretch);
}

const sameTool = (a: Tool, b?: Tool): boolean =>
  a.name === b?.name && a.description === b.description && a.schema === b.schema;

function throughTools({ json, conversation: { tools } }: ClientRequest): Stretch {
  const written = Array.isArray(json.tools) ? json.tools : tools;
  const known = THROUGH_TOOLS.get(written);
  if (known?.tools.length === tools.length && tools.every((tool, index) => sameTool(tool, known.tools[index]))) {
    return known.stretch;
  }
  const text = JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.schema]));
  const textBytes = tools.reduce((sum, tool) => sum + Buffer.byteLength(tool.description ?? ''), 0);
  return THROUGH_TOOLS.set(written, { tools, stretch: walk(START, '', text, textBytes) }).stretch;
}

/** The prompt in the order in which caches see it: the tools, then each part of each message. */
function stretches(request: ClientRequest): { stretch: Stretch; turn: number; index: number }[] {
  const { tools, turns } = request.conversation;
  const all = tools.length > 0 ? [{ stretch: throughTools(request), turn: -1, index: 0 }] : [];
  let position = all[0]?.stretch.end ?? START;
  for (let turn = 0; turn < turns.length; turn++) {
    const { role, parts } = turns[turn] as Turn;
    let opening = OPENINGS[role];
    for (let index = 0; index < parts.length; index++) {
      const stretch = throughPart(position, opening, parts[index] as Part);
      if (stretch.end === stretch.from) continue;
      all.push({ stretch, turn, index });
      position = stretch.end;
      opening = '';
    }
  }
  return all;
}

function hashAt({ hash, bytes, otherBytes }: Position, point?: CachePoint): PrefixHash {
  return { hash, tokens: estimateTokens(bytes), textBytes: Math.max(0, bytes - otherBytes), point };
}

/** Hashes of the prompt's prefixes, shortest first. Two prompts share a hash if they are equal up to that point. */
export function prefixHashes(request: ClientRequest): PrefixHash[] {
  if (request.derived) return request.derived.prefixes;
  const hashes: PrefixHash[] = [];
  const all = stretches(request);
  all.forEach(({ stretch: { steps, end, blank }, turn, index }, at) => {
    for (const step of steps) hashes.push(hashAt(step));
    if (at >= FIRST_BOUNDARIES && at < all.length - LAST_BOUNDARIES) return;
    const point: CachePoint = turn < 0 ? 'tools' : [turn, index];
    hashes.push(hashAt(end, blank ? undefined : point));
  });
  return hashes;
}
