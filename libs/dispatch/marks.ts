import { badRequest } from '../common/gateway-error.ts';
import type { HeaderValues } from '../protocol/types.ts';

const MAX_TAGS = 8;
const MAX_TAGS_CHARS = 256;

/** What a caller says of a request in Turnout's own headers. Plain data, which a batch keeps for its lines. */
export interface Marks {
  /** Sorted, each once. */
  tags?: readonly string[];
  conversation?: string;
  /** `refresh` stores the answer and reads none. `bypass` does neither. */
  cache?: 'bypass' | 'refresh';
}

function readTags(header: string): string[] | undefined {
  const tags = [...new Set(header.split(',').map((tag) => tag.trim()))].filter(Boolean).sort();
  if (tags.length > MAX_TAGS || header.length > MAX_TAGS_CHARS || /[^ -~]/.test(header)) {
    badRequest(
      'invalid_request',
      `X-Turnout-Tags takes up to ${MAX_TAGS} tags between commas, in ${MAX_TAGS_CHARS} ASCII characters.`,
    );
  }
  return tags.length > 0 ? tags : undefined;
}

function readCacheWish(header: string): Marks['cache'] {
  const wish = header.toLowerCase();
  return wish === 'bypass' || wish === 'refresh'
    ? wish
    : badRequest('invalid_request', 'X-Turnout-Cache must be bypass or refresh.');
}

export function readMarks(headers: HeaderValues): Marks | undefined {
  const tags = headers['x-turnout-tags'];
  const conversation = headers['x-turnout-conversation'] || headers['x-claude-code-session-id'];
  const cache = headers['x-turnout-cache'];
  if (!tags && !conversation && !cache) return undefined;
  return {
    tags: tags ? readTags(String(tags)) : undefined,
    conversation: conversation ? String(conversation) : undefined,
    cache: cache ? readCacheWish(String(cache)) : undefined,
  };
}
