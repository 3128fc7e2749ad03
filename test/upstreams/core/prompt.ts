import { createHash } from 'node:crypto';

export const CHARS_PER_TOKEN = 4;

/** An image costs the same whatever its size. */
const IMAGE_TOKENS = 100;

/** A piece of the prompt as the model reads it, perhaps ending in a cache marker. */
export interface Segment {
  text: string;
  marker?: '5m' | '1h';
}

export interface Tool {
  name: string;
  schema?: unknown;
}

/** A valid request in any protocol. */
export interface Prompt {
  model: string;
  stream: boolean;
  segments: Segment[];
  maxTokens?: number;
  tools: Tool[];
  /** `auto`, `none`, `required`, or one tool. */
  toolChoice: string | { name: string };
  /** The tool results that the conversation ends with. */
  results: string[];
  /** The JSON schema that the answer must fit. */
  schema?: unknown;
  images?: boolean;
  /** The caller asked for visible reasoning. */
  thinking?: boolean;
}

export function tokensOf(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}

export function promptTokens({ segments }: Pick<Prompt, 'segments'>): number {
  return Math.ceil(segments.reduce((sum, segment) => sum + segment.text.length, 0) / CHARS_PER_TOKEN);
}

export function digest(text: string): string {
  return createHash('sha1').update(text).digest('base64url');
}

export function imageText(source: unknown): string {
  return digest(JSON.stringify(source)).padEnd(IMAGE_TOKENS * CHARS_PER_TOKEN);
}

/** One hash for each whole block of the prompt, covering all that comes before it too. */
export function blockHashes(prompt: Prompt, blockTokens: number): string[] {
  const text = prompt.segments.map((segment) => segment.text).join('');
  const size = blockTokens * CHARS_PER_TOKEN;
  const hashes: string[] = [];
  for (let end = size; end <= text.length; end += size) {
    hashes.push(digest((hashes.at(-1) ?? prompt.model) + text.slice(end - size, end)));
  }
  return hashes;
}

/** The items at the end of a list that pass a test. */
export function trailing<T>(items: T[], test: (item: T) => boolean): T[] {
  return items.slice(items.findLastIndex((item) => !test(item)) + 1);
}
