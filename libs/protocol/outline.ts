import { hasCacheMarkers } from './cache-markers.ts';
import { prefixHashes } from './prefix.ts';
import { conversationKey, question, turnKey } from './question.ts';
import { readRequest } from './request.ts';
import type { ClientRequest } from './types.ts';

/** The fields that hold a prompt. */
const BULKY = ['messages', 'input', 'prompt', 'documents'];

/** A request without its prompt, and with what follows from that prompt. It is quick to copy between threads. */
export type Outline = Omit<ClientRequest, 'body'>;

export function outlineOf(request: ClientRequest): Outline {
  const { path, headers, checksum, members, json, facts, conversation } = request;
  const emptied = BULKY.filter((field) => field in json).map((field) => [field, null]);
  return {
    path,
    headers,
    checksum,
    members,
    facts,
    json: { ...json, ...Object.fromEntries(emptied) },
    conversation: { ...conversation, turns: [] },
    derived: {
      question: question(request),
      turnKey: turnKey(request),
      conversationKey: conversationKey(request, undefined),
      prefixes: prefixHashes(request),
      hasCacheMarkers: hasCacheMarkers(request),
    },
  };
}

/** The request that was outlined. Should anything ask for its prompt after all, the body is parsed then. */
export function fromOutline(outline: Outline, body: Buffer): ClientRequest {
  const { path, headers, json, facts, conversation } = outline;
  let parsed: ClientRequest | undefined;
  const whole = (): ClientRequest => (parsed ??= readRequest(facts.protocol, path, headers, body));
  for (const field of BULKY) if (field in json) Object.defineProperty(json, field, { get: () => whole().json[field] });
  Object.defineProperty(conversation, 'turns', { get: () => whole().conversation.turns });
  return { body, ...outline };
}
