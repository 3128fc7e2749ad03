import { type Conversation, inputText, type Part } from './conversation.ts';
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

interface Size {
  textBytes: number;
  images: number;
  inlineImageBytes: number;
  /** Media whose tokens its bytes do not bound: a URL, or a document with any number of pages. */
  unbounded: boolean;
}

function measure(parts: readonly Part[], size: Size): void {
  for (const part of parts) {
    if (part.type === 'text') size.textBytes += Buffer.byteLength(part.text);
    else if (part.type === 'call') size.textBytes += Buffer.byteLength(part.name) + Buffer.byteLength(inputText(part));
    else if (part.type === 'result') measure(part.content, size);
    else if (part.type === 'file') size.unbounded = true;
    else if (part.type === 'image') {
      size.images++;
      if ('url' in part.source) size.unbounded = true;
      else size.inlineImageBytes += part.source.base64.length;
    }
  }
}

/** The facts that follow from a conversation and the size of the JSON that it was read from. */
export function conversationFacts(
  conversation: Conversation,
  bodyBytes: number,
  toolBytes: number,
): Omit<RequestFacts, 'protocol' | 'model' | 'stream'> {
  const { turns, tools, format, choices } = conversation;
  const size: Size = { textBytes: turns.length + toolBytes, images: 0, inlineImageBytes: 0, unbounded: false };
  for (const turn of turns) measure(turn.parts, size);
  const preambles = (toolBytes > 0 ? 1 : 0) + (format ? 1 : 0);
  const added = size.images * MAX_IMAGE_TOKENS + preambles * MAX_PREAMBLE_TOKENS + MAX_TEMPLATE_TOKENS;
  return {
    maxOutputTokens: conversation.maxOutputTokens,
    choices,
    maxInputTokens: bodyBytes - size.inlineImageBytes + added,
    promptTokens: estimateTokens(size.textBytes),
    pointsElsewhere: conversation.pointsElsewhere || size.unbounded,
    hasImages: size.images > 0,
    hasTools: tools.length > 0,
    jsonSchema: typeof format === 'object',
    inToolLoop: turns.findLast((turn) => turn.role !== 'system')?.parts.some((part) => part.type === 'result') ?? false,
    barriers: conversation.barrier ? { chat: conversation.barrier, messages: conversation.barrier } : undefined,
  };
}
