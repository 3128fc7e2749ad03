import { createHash } from 'node:crypto';
import { type Conversation, inputText, mediaUrl, type Part, withoutBillingLine } from './conversation.ts';
import { estimateTokens } from './facts.ts';
import type { ClientRequest } from './types.ts';

export interface PrefixHash {
  hash: string;
  /** An estimate of the prompt's tokens up to this point. */
  tokens: number;
}

const STEP_BYTES = 2048;
/** The step doubles after every so many, so their number grows with the logarithm of the prompt's length. */
const STEPS_PER_DOUBLING = 4;
/** The first boundaries find other conversations with the same opening; the last find this one's earlier requests. */
const FIRST_BOUNDARIES = 4;
const LAST_BOUNDARIES = 16;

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

/** The prompt in the order in which caches see it: the tools, then each message. */
function segments({ tools, turns }: Conversation): string[] {
  const messages = turns.map((turn) => `\0${turn.role[0]}${turn.parts.map(partText).join('')}`);
  if (tools.length === 0) return messages;
  return [JSON.stringify(tools.map((tool) => [tool.name, tool.description, tool.schema])), ...messages];
}

/** Hashes of the prompt's prefixes, shortest first. Two prompts share a hash if they are equal up to that point. */
export function prefixHashes(request: ClientRequest): PrefixHash[] {
  const hashes: PrefixHash[] = [];
  const rolling = createHash('sha256');
  let hashedBytes = 0;
  let steps = 0;
  let nextStepBytes = STEP_BYTES;
  const mark = (): void => {
    hashes.push({ hash: rolling.copy().digest('base64url').slice(0, 22), tokens: estimateTokens(hashedBytes) });
  };
  const all = segments(request.conversation);
  for (const [index, segment] of all.entries()) {
    let rest = Buffer.from(segment);
    while (hashedBytes + rest.length > nextStepBytes) {
      rolling.update(rest.subarray(0, nextStepBytes - hashedBytes));
      rest = rest.subarray(nextStepBytes - hashedBytes);
      hashedBytes = nextStepBytes;
      mark();
      nextStepBytes += STEP_BYTES * 2 ** Math.floor(++steps / STEPS_PER_DOUBLING);
    }
    rolling.update(rest);
    hashedBytes += rest.length;
    if (index < FIRST_BOUNDARIES || index >= all.length - LAST_BOUNDARIES) mark();
  }
  return hashes;
}
