import { Note } from '../common/note.ts';
import { barriers } from './barriers.ts';
import { type Cacheable, type Conversation, inputText, type Media, type Part } from './conversation.ts';
import type { RequestFacts } from './types.ts';

/** The dearest image known: gpt-4o-mini counts 48,169 tokens for eight tiles. */
const MAX_IMAGE_TOKENS = 50_000;
/** The instructions that a provider adds when a request has tools or a schema. */
const MAX_PREAMBLE_TOKENS = 1_000;
/** A chat template's own system prompt. Its markers around each message are shorter than that message's JSON. */
const MAX_TEMPLATE_TOKENS = 128;

export function estimateTokens(bytes: number): number {
  return Math.ceil(bytes / 3);
}

interface Contents {
  media: Media[];
  longCache: boolean;
}

const cachedForLong = ({ cache }: Cacheable): boolean => cache !== undefined && (cache.ttl ?? '5m') !== '5m';

const TEXT_BYTES = new Note<number>();

function countBytes(part: Part): number {
  if (part.type === 'text') return Buffer.byteLength(part.text);
  if (part.type === 'call') return Buffer.byteLength(part.name) + Buffer.byteLength(inputText(part));
  return part.type === 'result' ? part.content.reduce((sum, inner) => sum + countBytes(inner), 0) : 0;
}

function collect(parts: readonly Part[], into: Contents): void {
  for (const part of parts) {
    into.longCache ||= 'cache' in part && cachedForLong(part);
    if (part.type === 'result') collect(part.content, into);
    else if (part.type === 'image' || part.type === 'file') into.media.push(part);
  }
}

/** The facts that follow from a conversation and the size of the JSON that it was read from. */
export function conversationFacts(
  conversation: Conversation,
  bodyBytes: number,
  toolBytes: number,
): Omit<RequestFacts, 'protocol' | 'model' | 'stream'> {
  const { turns, tools, format, choices } = conversation;
  const longCache = cachedForLong(conversation) || tools.some(cachedForLong);
  const contents: Contents = { media: [], longCache };
  let textBytes = turns.length + toolBytes;
  for (const { parts } of turns) {
    collect(parts, contents);
    for (const part of parts) textBytes += TEXT_BYTES.get(part) ?? TEXT_BYTES.set(part, countBytes(part));
  }
  const images = contents.media.filter((media) => media.type === 'image');
  let maxInputTokens = bodyBytes + MAX_TEMPLATE_TOKENS;
  if (toolBytes > 0) maxInputTokens += MAX_PREAMBLE_TOKENS;
  if (format) maxInputTokens += MAX_PREAMBLE_TOKENS;
  for (const { source } of images) maxInputTokens += MAX_IMAGE_TOKENS - ('url' in source ? 0 : source.base64.length);
  // A few bytes of PDF can hold any number of pages.
  const unbounded = contents.media.some((media) => media.type === 'file' || 'url' in media.source);
  return {
    maxOutputTokens: conversation.maxOutputTokens,
    choices,
    maxInputTokens,
    promptTokens: estimateTokens(textBytes),
    pointsElsewhere: conversation.pointsElsewhere || unbounded,
    longCache: contents.longCache || undefined,
    hasImages: images.length > 0,
    hasTools: tools.length > 0,
    jsonSchema: typeof format === 'object',
    inToolLoop: turns.findLast((turn) => turn.role !== 'system')?.parts.some((part) => part.type === 'result') ?? false,
    barriers: barriers(conversation, contents.media),
  };
}
