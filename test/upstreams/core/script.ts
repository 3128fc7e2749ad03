/** Tokens of one call. No token is counted twice: the prompt is the sum of the first four. */
export interface Tokens {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  cacheWriteLong: number;
  output: number;
}

export type Finish = 'stop' | 'length' | 'tools' | 'filter';

export interface ScriptedError {
  status: number;
  message?: string;
  type?: string;
  code?: string;
  headers?: Record<string, string>;
  /** Sent in place of the upstream's own error envelope; a string goes out as it is. */
  body?: unknown;
}

/** What an upstream does with one call. A token is four characters, and a stream carries one token a delta. */
export interface Script {
  text?: string;
  /** Filler text of this many tokens, in place of `text`. */
  tokens?: number;
  reasoning?: string;
  /** `arguments: ''` streams no argument deltas at all. */
  toolCalls?: { name: string; id?: string; arguments?: string | object }[];
  finish?: Finish;
  /** Reported and billed in place of the counted tokens. */
  usage?: Partial<Tokens>;
  /** Billed, but left out of an answer in the Chat or Completions protocol. */
  omitUsage?: boolean;
  /** Ends a Chat or Completions stream after its finish reason, without `[DONE]`. */
  omitDone?: boolean;
  headers?: Record<string, string>;
  error?: ScriptedError;
  /** The whole body of a 200, written piece by piece. `hold` and `cut` count these pieces. */
  chunks?: (string | Uint8Array)[];
  /** Silence before the headers. */
  delayMs?: number;
  tokenMs?: number;
  /** Waits for `release()` before the headers, or after this many deltas (0: after the opening events). */
  hold?: 'headers' | number;
  /** Ends early at such a point: by a TCP reset, by a clean end with no finish reason, or by an error event. */
  cut?: { after: 'headers' | number; by: 'reset' | 'end' | 'error' };
}
