import { conversationFacts } from './facts.ts';
import * as field from './fields.ts';
import { History } from './json/history.ts';
import { findSurcharge } from './surcharges.ts';
import type { ClientRequest, HeaderValues, Protocol } from './types.ts';
import { WIRES } from './wires.ts';

const MAX_MODEL_LENGTH = 256;

/** A body under 4 KB is parsed about as quickly as it is recalled. */
const SHARED_HISTORY = new History(96 * 2 ** 20, 4096);

/** Headers that choose an API's version and features. Those that choose an account, workspace or project stay here. */
export function forwardedHeaders(headers: HeaderValues): Record<string, string> {
  const forwarded: Record<string, string> = {};
  for (const name in headers) {
    const wanted = name.startsWith('anthropic-')
      ? !/key|token|auth|workspace|organization/.test(name)
      : name === 'openai-beta';
    if (wanted && headers[name] !== undefined) forwarded[name] = String(headers[name]);
  }
  return forwarded;
}

/** Parses and checks a client's request. Throws a `GatewayError` that names the fault and never quotes the body. */
export function readRequest(
  protocol: Protocol,
  path: string,
  headers: HeaderValues,
  body: Buffer,
  history = SHARED_HISTORY,
): ClientRequest {
  const { json, members, checksum } = history.parse(body);
  const { model } = json;
  if (typeof model !== 'string' || model === '' || model.length > MAX_MODEL_LENGTH) {
    field.invalid('model', `a model's name of up to ${MAX_MODEL_LENGTH} characters, such as "auto"`);
  }
  const stream = (field.optional(field.flag, json.stream, 'stream') ?? false) && protocol !== 'embeddings';
  field.optional(field.object, json.stream_options, 'stream_options');
  const conversation = WIRES[protocol].readRequest(json, path);
  const offersTools = Array.isArray(json.tools) && json.tools.length > 0;
  const tools = offersTools ? members.find(({ key }) => key === 'tools') : undefined;
  const toolBytes = tools ? tools.end - tools.valueStart : 0;
  const surcharge = findSurcharge(json, conversation);
  const facts = { protocol, model, stream, surcharge, ...conversationFacts(conversation, body.length, toolBytes) };
  return { path, headers: forwardedHeaders(headers), body, checksum, members, json, facts, conversation };
}
