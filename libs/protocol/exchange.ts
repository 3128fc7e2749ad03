import { badRequest } from '../common/gateway-error.ts';
import { markConversation, markMessages } from './cache-markers.ts';
import { writeChatRequest } from './chat/write-request.ts';
import { JsonSource } from './json/source.ts';
import { type Edits, spliceBytes } from './json/splice.ts';
import { isSet } from './json/values.ts';
import { writeMessagesRequest } from './messages/write-request.ts';
import { commonProtocol, obstacle, speaks } from './obstacle.ts';
import { outputAllowance, passThroughEdits } from './pass-through.ts';
import { openReader, type Sent } from './reply/open-reader.ts';
import { withoutOptionalSurcharges } from './surcharges.ts';
import type { ClientRequest, Exchange, HeaderValues, Protocol, ReplyReader, Target, UpstreamCall } from './types.ts';
import { WIRES } from './wires.ts';

/** The version that translations are written for, and that a client without one gets. */
const ANTHROPIC_VERSION = '2023-06-01';

function relayedBody({ request, target, protocol, stream, progress }: Sent, dropped: Set<string>): Buffer {
  const { json, body, members } = request;
  const edits: Edits<string | Buffer> = passThroughEdits(request, target, stream);
  if (progress) edits.set('return_progress', 'true');
  const marked = protocol === 'messages' && target.cache ? markMessages(request, target.cache) : json;
  const covered = target.budgeted && request.facts.surcharge ? withoutOptionalSurcharges(marked, dropped) : marked;
  const repaired = WIRES[protocol].chat?.repair(covered, target, dropped) ?? covered;
  if (target.cacheKey && (protocol === 'chat' || protocol === 'responses') && !isSet(json.prompt_cache_key)) {
    edits.set('prompt_cache_key', JSON.stringify(target.cacheKey));
  }
  if (repaired !== json) {
    const source = new JsonSource(body, json);
    for (const [key, value] of Object.entries(repaired)) {
      if (value !== json[key]) edits.set(key, value === undefined ? undefined : source.writeBytes(value));
    }
  }
  return spliceBytes(body, members, edits);
}

function translatedBody({ request, target, protocol, stream, progress }: Sent, dropped: Set<string>): Buffer {
  const conversation =
    protocol === 'messages' && target.cache ? markConversation(request, target.cache) : request.conversation;
  const source = new JsonSource(request.body, request.json);
  const write = protocol === 'messages' ? writeMessagesRequest : writeChatRequest;
  for (const name of conversation.dropped) dropped.add(name);
  const maxOutputTokens = outputAllowance(request, target);
  const written = write({ conversation, target, source, stream, maxOutputTokens, dropped });
  const body = progress ? { ...written, return_progress: true } : written;
  const keyed = protocol === 'chat' && target.cacheKey && !body.prompt_cache_key;
  return source.writeBytes(keyed ? { ...body, prompt_cache_key: target.cacheKey } : body);
}

/** llama-server's stream counts the usage of one choice only, and gives no log probabilities beside tools. */
function canAssemble({ facts, json }: ClientRequest, protocol: Protocol): boolean {
  return (protocol === 'chat' || protocol === 'completions') && facts.choices === 1 && !json.logprobs && !json.echo;
}

const LONG_PROMPT_TOKENS = 1024;

/** While its other slots are busy, llama-server notices that a caller has left only when it writes to that caller. */
function needsProgress({ facts, json }: ClientRequest, { assemble }: Target): boolean {
  return assemble === true && facts.promptTokens > LONG_PROMPT_TOKENS && !isSet(json.return_progress);
}

function upstreamHeaders({ request, protocol }: Sent): Record<string, string> {
  const headers: Record<string, string> = { 'content-type': 'application/json' };
  if (protocol === 'messages') headers['anthropic-version'] = ANTHROPIC_VERSION;
  if (protocol !== request.facts.protocol) return headers;
  for (const [name, value] of Object.entries(request.headers)) {
    if (name.startsWith('anthropic-') === (protocol === 'messages')) headers[name] = value;
  }
  return headers;
}

/** A query is not scanned for secrets, so a provider gets only the one that Claude Code sends. */
function upstreamPath({ request, protocol }: Sent): string {
  const path = WIRES[protocol].path ?? request.path.replace(/^\/v1/, '');
  return protocol === 'messages' && request.path.endsWith('/messages?beta=true') ? `${path}?beta=true` : path;
}

/** A header lists them, so a body with thousands of unknown fields must not make it too long to read. */
const MAX_DROPPED = 40;

function sentTo(target: Target, request: ClientRequest): Sent {
  const { facts } = request;
  const why = obstacle(facts, target.dialect);
  if (why) badRequest('unsupported_request', `The route cannot be used: ${why}.`);
  const protocol = speaks(target.dialect, facts.protocol) ? facts.protocol : commonProtocol(target.dialect);
  const stream = facts.stream || (target.assemble === true && canAssemble(request, protocol));
  const progress = stream && protocol === 'chat' && needsProgress(request, target);
  return { request, target, protocol, stream, progress };
}

/** Throws a `GatewayError` if `obstacle` rules the upstream out. */
export function writeCall(request: ClientRequest, target: Target): UpstreamCall {
  const sent = sentTo(target, request);
  const relayed = speaks(target.dialect, request.facts.protocol);
  const dropped = new Set<string>();
  const body = relayed ? relayedBody(sent, dropped) : translatedBody(sent, dropped);
  return {
    path: upstreamPath(sent),
    headers: upstreamHeaders(sent),
    body,
    dropped: [...dropped].sort().slice(0, MAX_DROPPED),
  };
}

/** Prepares one call to an upstream, and the reading of its reply. */
export function openExchange(request: ClientRequest, target: Target, call = writeCall(request, target)): Exchange {
  const { path, headers, body, dropped } = call;
  return { path, headers, body, dropped, read: (status, head) => replyReader(request, target, status, head) };
}

export function replyReader(
  request: ClientRequest,
  target: Target,
  status: number,
  headers: HeaderValues,
): ReplyReader {
  return openReader(sentTo(target, request), status, headers);
}
