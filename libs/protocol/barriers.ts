import type { Conversation, Media } from './conversation.ts';
import type { RequestFacts } from './types.ts';

const MAX_OPENAI_STOPS = 4;

function forLocal(media: readonly Media[]): string | undefined {
  return media.some(({ type }) => type === 'file') ? 'a PDF or other file' : undefined;
}

function forOpenAi({ stop, prefill }: Conversation, media: readonly Media[]): string | undefined {
  if (prefill) return 'a last assistant message that the answer must continue';
  if (stop && stop.length > MAX_OPENAI_STOPS) return `more than ${MAX_OPENAI_STOPS} stop sequences`;
  return media.some(({ type, source }) => type === 'file' && 'url' in source) ? 'a file given by URL' : undefined;
}

function anthropicTakes({ type, source }: Media): boolean {
  if ('url' in source) return /^https?:/i.test(source.url);
  return type === 'file'
    ? source.mediaType === 'application/pdf'
    : /^image\/(jpeg|png|gif|webp)$/.test(source.mediaType);
}

function forAnthropic({ format, stop }: Conversation, media: readonly Media[]): string | undefined {
  if (format === 'json') return 'JSON output without a schema';
  if (stop?.some((sequence) => sequence.trim() === '')) return 'a stop sequence of only white space';
  return media.every(anthropicTakes) ? undefined : 'media other than JPEG, PNG, GIF, WebP and PDF';
}

/** What each kind of upstream could not be told in a translation of this conversation. */
export function barriers(conversation: Conversation, media: readonly Media[]): RequestFacts['barriers'] {
  const { barrier } = conversation;
  const local = barrier ?? forLocal(media);
  const openai = barrier ?? forOpenAi(conversation, media);
  const anthropic = barrier ?? forAnthropic(conversation, media);
  return local || openai || anthropic ? { local, compatible: openai, openai, anthropic } : undefined;
}
