import type { Problem } from '../../common/gateway-error.ts';
import { errorBody } from '../errors.ts';
import { asCount, asObject, asText, isObject, type JsonObject, tryParse } from '../json/values.ts';
import type { Failure, FailureKind, HeaderValues, Protocol } from '../types.ts';

/** The protocols on the two sides of an exchange. */
export interface Sides {
  client: Protocol;
  upstream: Protocol;
}

interface Cause {
  kind: FailureKind;
  code: string;
  says: string;
  /** What the client is told, where the upstream's own status would mislead it. */
  status?: number;
}

const CAUSES = {
  quota: { kind: 'denied', code: 'insufficient_quota', says: "The upstream's quota or credit is spent" },
  rate: { kind: 'rate_limited', code: 'rate_limit_exceeded', says: 'The upstream is limiting the rate of requests' },
  key: { kind: 'denied', code: 'upstream_key_refused', says: "The upstream refused the gateway's key", status: 502 },
  access: { kind: 'denied', code: 'upstream_denied', says: 'The upstream denied access' },
  model: { kind: 'denied', code: 'model_not_found', says: 'The upstream has no such model or endpoint' },
  overflow: { kind: 'unfit', code: 'context_length_exceeded', says: "The request exceeds the model's context" },
  crowded: { kind: 'unfit', code: 'upstream_context_full', says: "The upstream's shared context ran out" },
  garbled: { kind: 'unfit', code: 'invalid_model_output', says: "The upstream could not parse its model's output" },
  unsupported: { kind: 'unfit', code: 'unsupported_request', says: 'The model cannot take this request', status: 400 },
  size: { kind: 'unfit', code: 'request_too_large', says: 'The request is too large for the upstream' },
  invalid: { kind: 'rejected', code: 'upstream_rejected', says: 'The upstream rejected the request' },
  broken: { kind: 'unavailable', code: 'upstream_error', says: 'The upstream failed' },
} satisfies Record<string, Cause>;

const MAX_WORDS_LENGTH = 2000;
const QUOTA =
  /insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded|billing_error|specified \w* ?API usage limits/i;
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|prompt is too long|maximum (context|model) length|exceeds? (the )?(available )?context|input .{0,30}too large to process/i;
/** What only some models refuse. llama-server answers several of these with a 500. */
const UNSUPPORTED =
  /not support|unsupported|mmproj|--jinja|--enable-auto-tool-choice|jinja|chat template|roles must alternate|tool call arguments|schema conversion|parse grammar|pattern must start/i;
const MALFORMED = /json\.exception|failed to parse (messages|tools)|invalid (url|base64)|failed to load image/i;

/** The status that an error inside a stream would have had by itself. */
const STATUS_BY_TYPE: Readonly<Record<string, number>> = {
  invalid_request_error: 400,
  invalid_prompt: 400,
  authentication_error: 401,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
  insufficient_quota: 429,
  slow_down: 429,
  overloaded_error: 529,
};

function refusalCause(status: number, words: string): Cause {
  if (OVERFLOW.test(words)) return { ...CAUSES.overflow, status: 400 };
  if (/context size has been exceeded|KV cache/i.test(words)) return CAUSES.crowded;
  if (/failed to parse input at pos|does not match the expected/i.test(words)) return CAUSES.garbled;
  // Only the provider that sealed a history's reasoning can open it.
  if (/invalid_encrypted_content/.test(words)) return CAUSES.unsupported;
  if (status === 501 || UNSUPPORTED.test(words)) return CAUSES.unsupported;
  if (status < 500) return CAUSES.invalid;
  return MALFORMED.test(words) ? { ...CAUSES.invalid, status: 400 } : CAUSES.broken;
}

function causeOf(status: number, words: string): Cause {
  if (status === 401) return CAUSES.key;
  if (status === 402 || (status < 500 && QUOTA.test(words))) return CAUSES.quota;
  // OpenAI answers 429 to a request that is larger than a whole minute's tokens, which no wait mends.
  if (status === 413 || (status === 429 && /request too large/i.test(words))) return CAUSES.size;
  if (status === 429) return CAUSES.rate;
  if (status === 403) return /moderation|flagged/i.test(words) ? CAUSES.invalid : CAUSES.access;
  if (status === 404) return UNSUPPORTED.test(words) ? CAUSES.unsupported : CAUSES.model;
  if (status < 400) return { ...CAUSES.broken, status: 502 };
  return status === 408 || status > 501 ? CAUSES.broken : refusalCause(status, words);
}

function retryAfterMs(headers: HeaderValues): number | undefined {
  const after = String(headers['retry-after'] ?? '');
  const seconds = /^\s*[\d.]+\s*$/.test(after) ? Number(after) : Number.NaN;
  const candidates = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    seconds * 1000,
    Date.parse(after) - Date.now(),
  ];
  const wait = candidates.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** The error's fields, wherever this server puts them. */
function errorFields(json: unknown, text: string): JsonObject {
  // Plain text says what went wrong. A proxy's HTML page does not.
  if (!isObject(json))
    return { message: text.trimStart().startsWith('<') ? '' : text.trim().slice(0, MAX_WORDS_LENGTH) };
  if (isObject(json.error)) return json.error;
  return { ...json, message: json.error ?? json.message ?? json.detail };
}

function clientBody(sides: Sides, problem: Problem, text: string, json: unknown): string | undefined {
  const sameShape = (sides.client === 'messages') === (sides.upstream === 'messages');
  if (sameShape && isObject(json) && (sides.client === sides.upstream || problem.code !== CAUSES.overflow.code)) {
    return text;
  }
  const said = asText(errorFields(json, text).message);
  if (!said) return undefined;
  // Claude Code compacts its history when it sees these words, as Codex does on the code.
  const overflow = sides.client === 'messages' && problem.code === CAUSES.overflow.code;
  return errorBody(sides.client, { ...problem, message: overflow ? `prompt is too long: ${said}` : said });
}

/** Classifies an upstream's error response. */
export function responseFailure(sides: Sides, status: number, headers: HeaderValues, text: string): Failure {
  const json = tryParse(text);
  const error = errorFields(json, text);
  const words = [error.type, error.code, asObject(error.details).error_code, error.message].map(asText).join(' ');
  const cause = causeOf(status, words.slice(0, MAX_WORDS_LENGTH));
  const problem: Problem = {
    status: cause.status ?? status,
    code: cause.code,
    message: `${cause.says} (status ${status}).`,
    retryAfterMs: retryAfterMs(headers),
    final: cause === CAUSES.quota || cause === CAUSES.key || undefined,
  };
  // A refusal of the gateway's key may quote part of that key.
  return { kind: cause.kind, problem, body: cause === CAUSES.key ? undefined : clientBody(sides, problem, text, json) };
}

/** Classifies an error that came after a status of 200. */
export function lateFailure(sides: Sides, error: unknown): Failure {
  const fields = isObject(error) ? error : { message: error };
  const code = asCount(fields.code) ?? 0;
  const named = [fields.code, fields.type].map(asText).find((name) => Object.hasOwn(STATUS_BY_TYPE, name));
  const status = code >= 400 && code < 600 ? code : (STATUS_BY_TYPE[named ?? 'other'] ?? 500);
  const envelope = sides.upstream === 'messages' ? { type: 'error', error: fields } : { error: fields };
  return responseFailure(sides, status, {}, JSON.stringify(envelope));
}

/** A reply that is not what the protocol promises. */
export function badReply(kind: FailureKind, code: string, message: string): Failure {
  return { kind, problem: { status: 502, code, message } };
}
