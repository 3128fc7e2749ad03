import { createHash } from 'node:crypto';
import { type Conversation, inputText, mediaUrl, type Part, withoutBillingLine } from './conversation.ts';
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

interface Piece {
  text: string;
  /** How much of `text` the request holds as it is. */
  textBytes: number;
  point?: CachePoint;
}

const STEP_BYTES = 2048;
/** The step doubles after every so many, so their number grows with the logarithm of the prompt's length. */
const STEPS_PER_DOUBLING = 4;
/** The first boundaries find other conversations with the same opening; the last find this one's earlier requests. */
const FIRST_BOUNDARIES = 6;
const LAST_BOUNDARIES = 20;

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

/** The prompt in the order in which caches see it: the tools, then each part of each message. */
function pieces({ tools, turns }: Conversation): Piece[] {
  const all: Piece[] = [];
  if (tools.length > 0) {
    all.push({
      text: JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.schema])),
      textBytes: tools.reduce((sum, tool) => sum + Buffer.byteLength(tool.description ?? ''), 0),
      point: 'tools',
    });
  }
  for (const [turn, { role, parts }] of turns.entries()) {
    let opening = `\0${role[0]}`;
    for (const [index, part] of parts.entries()) {
      const text = partText(part);
      if (text === '' && part.type !== 'result') continue;
      const blank = part.type === 'text' && !/\S/.test(text);
      all.push({ text: opening + text, textBytes: plainBytes(part), point: blank ? undefined : [turn, index] });
      opening = '';
    }
  }
  return all;
}

/** Hashes of the prompt's prefixes, shortest first. Two prompts share a hash if they are equal up to that point. */
export function prefixHashes(request: ClientRequest): PrefixHash[] {
  const hashes: PrefixHash[] = [];
  const rolling = createHash('sha256');
  let hashedBytes = 0;
  let otherBytes = 0;
  let steps = 0;
  let nextStepBytes = STEP_BYTES;
  const mark = (point?: CachePoint): void => {
    const hash = rolling.copy().digest('base64url').slice(0, 22);
    hashes.push({ hash, tokens: estimateTokens(hashedBytes), textBytes: Math.max(0, hashedBytes - otherBytes), point });
  };
  const all = pieces(request.conversation);
  for (const [index, { text, textBytes, point }] of all.entries()) {
    let rest = Buffer.from(text);
    otherBytes += rest.length - textBytes;
    while (hashedBytes + rest.length > nextStepBytes) {
      rolling.update(rest.subarray(0, nextStepBytes - hashedBytes));
      rest = rest.subarray(nextStepBytes - hashedBytes);
      hashedBytes = nextStepBytes;
      mark();
      nextStepBytes += STEP_BYTES * 2 ** Math.floor(++steps / STEPS_PER_DOUBLING);
    }
    rolling.update(rest);
    hashedBytes += rest.length;
    if (index < FIRST_BOUNDARIES || index >= all.length - LAST_BOUNDARIES) mark(point);
  }
  return hashes;
}
