import type { Problem } from '../common/gateway-error.ts';
import type { Usage } from '../pricing/types.ts';
import type { Conversation } from './conversation.ts';
import type { Member } from './json/scan.ts';
import type { PrefixHash } from './prefix.ts';

/** `other` is any further JSON endpoint under `/v1` that names a model, such as `/v1/rerank`. It stays local. */
export type Protocol = 'chat' | 'responses' | 'messages' | 'completions' | 'embeddings' | 'other';

/** What kind of server an upstream is, which decides how it is spoken to. */
export interface Dialect {
  kind: 'local' | 'compatible' | 'openai' | 'anthropic';
  /** Protocols that it takes as they are, beyond those that its kind always takes. */
  speaks?: readonly Protocol[];
}

/** Something in a request that a provider bills beyond its token prices. */
export interface Surcharge {
  what: string;
  /** The request keeps its meaning without it. */
  optional?: boolean;
}

/** What routing and pricing need to know of a request. Small, plain data with no prompt text. */
export interface RequestFacts {
  protocol: Protocol;
  model: string;
  stream: boolean;
  /** The client's output allowance for one choice. */
  maxOutputTokens?: number;
  /** How many answers are billed: `n`, `best_of`, a list of prompts. 0 when there is no output, as for embeddings. */
  choices: number;
  /** An upper bound on the tokens of everything that the body itself holds. */
  maxInputTokens: number;
  /** An estimate: a third of the text's UTF-8 bytes, rounded up. Images add nothing. */
  promptTokens: number;
  /** The request only points to some of its input: media by URL, stored state. */
  pointsElsewhere: boolean;
  surcharge?: Surcharge;
  /** A cache marker asks for the longer, dearer lifetime. */
  longCache?: boolean;
  hasImages: boolean;
  hasTools: boolean;
  jsonSchema: boolean;
  /** The last message is a tool's result. */
  inToolLoop: boolean;
  /** What in the request would lose its meaning if it were translated for an upstream of this kind. */
  barriers?: Readonly<Partial<Record<Dialect['kind'], string>>>;
}

/** A client's request, parsed once. */
export interface ClientRequest {
  /** The endpoint, such as `/v1/chat/completions`, with its query if it had one. */
  path: string;
  /** The client's headers that an upstream may need. Never a credential. */
  headers: Readonly<Record<string, string>>;
  body: Buffer;
  /** Equal for equal bodies, and seldom for others. */
  checksum: number;
  /** Where the top-level fields stand in `body`. */
  members: readonly Member[];
  /** Its messages and tools may be shared with other requests. */
  json: Readonly<Record<string, unknown>>;
  facts: RequestFacts;
  conversation: Conversation;
  /** Set for a large request. Another thread has worked these out, so that this one need not parse the prompt. */
  derived?: {
    question: string;
    turnKey: string;
    conversationKey: string;
    prefixes: PrefixHash[];
    hasCacheMarkers: boolean;
  };
}

/** The end of the tools, or of one part of a conversation. */
export type CachePoint = 'tools' | readonly [turn: number, part: number];

/** The cache markers to add for Anthropic: four at most, and only to a request that has none. */
export interface CacheMarks {
  points: readonly CachePoint[];
  ttl: '5m' | '1h';
}

/** Where one attempt goes, and what is changed for it. Plain data. */
export interface Target {
  dialect: Dialect;
  /** The upstream's own name for the model. */
  model: string;
  /** A ceiling on the output allowance of one choice. It lowers the client's, or stands in for a missing one. */
  maxOutputTokens?: number;
  /** The call must cost no more than its hold, so optional surcharges are left out. */
  budgeted?: boolean;
  /** Sampling fields to fill in where the client set none. */
  sampling?: Readonly<Record<string, number>>;
  /** Fail an unstreamed answer that breaks its JSON schema or ignores a forced tool call. */
  verify?: boolean;
  /**
   * Ask for a stream even if the client did not, and put the answer together here. llama-server notices that a caller
   * has left only while it streams, and only a stream shows that a slow answer has begun.
   */
  assemble?: boolean;
  cache?: CacheMarks;
  /** OpenAI's `prompt_cache_key`, for a request that has none. */
  cacheKey?: string;
}

/**
 * - `unavailable`: the upstream broke or is overloaded; counts against the route.
 * - `rate_limited`: the same route will work after a wait.
 * - `denied`: the upstream refuses our key or has no such model, or the quota is spent; waiting does not help.
 * - `unfit`: this route cannot serve this request (context overflow, a broken schema), but another may.
 * - `rejected`: the request is at fault, and would be anywhere.
 */
export type FailureKind = 'unavailable' | 'rate_limited' | 'denied' | 'unfit' | 'rejected';

export interface Failure {
  kind: FailureKind;
  /** In our own words, so it is safe to log. */
  problem: Problem;
  /** The upstream's error in the client's protocol. It may quote the prompt, so only the client sees it. */
  body?: string;
}

export type HeaderValues = Readonly<Record<string, string | string[] | undefined>>;

/** Turns the bytes of one upstream response into the client's. */
export interface ReplyReader {
  /**
   * Bytes for the client, in whole events. Nothing comes until a stream's first content, and nothing at all for an
   * unstreamed or failed response. Once `failure` is set, the caller stops reading; the call that sets it
   * still returns the content that came before the failure.
   */
  push(chunk: Buffer): Buffer | undefined;
  /** The last bytes, at the end of the upstream's body. A response that stopped short sets `failure` instead. */
  end(): Buffer | undefined;
  readonly failure: Failure | undefined;
  /** The upstream has begun to answer, even if the client has not been given anything yet. */
  readonly answering: boolean;
  /** A stream has given its finish reason: if the connection breaks now, `end` still gives a whole answer. */
  readonly finished: boolean;
  readonly contentType: string;
  /** An unstreamed answer so far, which `end` has yet to parse. */
  readonly unparsed?: readonly Buffer[];
  /** What to bill so far: the upstream's own count, or an estimate marked as such. Undefined if nothing is owed. */
  usage(): Usage | undefined;
}

/** What is sent to an upstream. */
export interface UpstreamCall {
  /** Below the API root, which ends in `/v1`: `/chat/completions`, `/messages`. */
  path: string;
  /** Everything but the credential. */
  headers: Record<string, string>;
  body: Buffer;
  /** Fields that the translation could not carry, sorted. */
  dropped: readonly string[];
}

/** One call to an upstream, without its I/O. */
export interface Exchange extends UpstreamCall {
  read(status: number, headers: HeaderValues): ReplyReader;
}
