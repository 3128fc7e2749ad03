import type { Problem } from '../common/gateway-error.ts';
import { newId, unixSeconds } from './ids.ts';
import { asObject, asText, isObject, type JsonObject, tryParse } from './json/values.ts';
import { dataEvent, typedEvent } from './sse.ts';
import type { Protocol } from './types.ts';

const ANTHROPIC_TYPES: Readonly<Record<number, string>> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

function errorObject(protocol: Protocol, { status, code, message, param }: Problem): JsonObject {
  if (protocol === 'messages') {
    return { type: ANTHROPIC_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error'), message, code };
  }
  return { message, type: status < 500 ? 'invalid_request_error' : 'server_error', param: param ?? null, code };
}

export function errorBody(protocol: Protocol, problem: Problem): string {
  const error = errorObject(protocol, problem);
  return JSON.stringify(protocol === 'messages' ? { type: 'error', error } : { error });
}

function responseStub(status: string): JsonObject {
  return { id: newId('resp_'), object: 'response', created_at: unixSeconds(), status, output: [] };
}

/** An event that the protocol's SDK throws on, before or after content. `upstreamBody` is a `Failure`'s body. */
export function streamError(protocol: Protocol, problem: Problem, upstreamBody?: string): string {
  const relayed = asObject(tryParse(upstreamBody ?? '')).error;
  const error = isObject(relayed) && asText(relayed.message) ? relayed : errorObject(protocol, problem);
  if (protocol === 'messages') return typedEvent('error', { error });
  if (protocol !== 'responses') return dataEvent({ error });
  // The SDKs throw on a top-level `error`. Codex reads the response's, and needs its code to be a string.
  const cause = { code: asText(error.code) || problem.code, message: error.message };
  return typedEvent('response.failed', { response: { ...responseStub('failed'), error: cause }, error });
}

/**
 * Bytes that keep a waiting client connected, to be sent between whole events. `opened` says whether anything has
 * been written to this stream yet. Codex's idle timer ignores comments, and the SDK refuses any event before
 * `response.created`, so a Responses stream is opened here; see `afterKeepAlive`.
 */
export function keepAlive(protocol: Protocol, opened: boolean): string {
  if (protocol === 'messages') return typedEvent('ping');
  if (protocol !== 'responses') return ': keep-alive\n\n';
  if (opened) return typedEvent('keepalive');
  return typedEvent('response.created', { sequence_number: 0, response: responseStub('in_progress') });
}

/** An answer's first bytes, for a stream that `keepAlive` has opened already: the client gets one opening event. */
export function afterKeepAlive(protocol: Protocol, first: Buffer): Buffer {
  if (protocol !== 'responses') return first;
  const text = first.toString('latin1');
  const created = text.indexOf('"response.created"');
  const end = created < 0 ? null : /\n\r?\n/.exec(text.slice(created));
  return end ? first.subarray(created + end.index + end[0].length) : first;
}
