import {
  type Call,
  type Content,
  joinTurns,
  mediaUrl,
  type Part,
  type Result,
  type Tool,
  type Turn,
  withoutBillingLine,
} from '../conversation.ts';
import { CallIds, portable } from '../ids.ts';
import { asObject, isObject, type JsonObject } from '../json/values.ts';
import { chatAllowanceField, isReasoningModel, takesEffort, takesReasoningBack } from '../models.ts';
import { carry, MAX_TOOL_NAME_LENGTH, NO_ARGUMENTS, type Outgoing } from '../outgoing.ts';
import { MAX_ID_LENGTH } from './repair.ts';

const MAX_USER_LENGTH = 64;

function isContent(part: Part): part is Content {
  return part.type !== 'call' && part.type !== 'result' && part.type !== 'reasoning';
}

function joinText(parts: readonly Part[], separator: string): string {
  return parts.flatMap((part) => (part.type === 'text' && part.text ? part.text : [])).join(separator);
}

function contentPart(part: Content): JsonObject {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'foreign') return part.value;
  if (part.type === 'image') return { type: 'image_url', image_url: { url: mediaUrl(part), detail: part.detail } };
  return { type: 'file', file: { filename: part.filename ?? 'document.pdf', file_data: mediaUrl(part) } };
}

function assistantMessage(out: Outgoing, ids: CallIds, parts: readonly Part[]): JsonObject {
  const toolCall = ({ id, name, input }: Call): JsonObject => ({
    id: ids.call(id),
    type: 'function',
    function: {
      name: portable(name, MAX_TOOL_NAME_LENGTH),
      arguments: typeof input === 'string' ? input || '{}' : out.source.write(input),
    },
  });
  const calls = parts.filter((part) => part.type === 'call').map(toolCall);
  let reasoning = '';
  for (const part of parts.filter((candidate) => candidate.type === 'reasoning')) {
    if (takesReasoningBack(out.target) && !part.signature && !part.redacted) reasoning += part.text;
    else out.dropped.add('messages.thinking');
  }
  return {
    role: 'assistant',
    content: joinText(parts, '\n\n') || (calls.length > 0 ? null : ''),
    reasoning_content: reasoning || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A tool message holds only text, so a result's media follow in a user message, after all the results. */
function userMessages(ids: CallIds, parts: readonly Part[]): JsonObject[] {
  const results = parts.filter((part) => part.type === 'result');
  const attached = ({ content }: Result): Content[] => content.filter((part) => part.type !== 'text');
  const messages: JsonObject[] = results.map((result) => ({
    role: 'tool',
    tool_call_id: ids.result(result.id),
    content:
      joinText(result.content, '\n') || (attached(result).length > 0 ? 'The result is in the next message.' : ''),
  }));
  const said = [...results.flatMap(attached), ...parts.filter(isContent)];
  if (said.some((part) => part.type !== 'text')) messages.push({ role: 'user', content: said.map(contentPart) });
  else if (results.length === 0 || joinText(said, '')) messages.push({ role: 'user', content: joinText(said, '\n\n') });
  return messages;
}

/**
 * A later system message must not come between a call and its result, so it waits for the result. Many local chat
 * templates refuse one outright, and get it in the user's turn.
 */
function arrange({ conversation, target }: Outgoing): Turn[] {
  const turns = joinTurns(conversation.turns);
  for (const [index, turn] of turns.entries()) {
    if (turn.role !== 'system') continue;
    turn.parts = turn.parts.map((part) =>
      part.type === 'text' ? { ...part, text: withoutBillingLine(part.text) } : part,
    );
    const next = turns[index + 1];
    if (index > 0 && target.dialect.kind === 'local') turn.role = 'user';
    else if (next?.parts.some((part) => part.type === 'result')) turns.splice(index, 2, next, turn);
  }
  return joinTurns(turns);
}

function messages(out: Outgoing): JsonObject[] {
  const ids = new CallIds(MAX_ID_LENGTH);
  return arrange(out).flatMap<JsonObject>(({ role, parts }) => {
    if (role === 'user') return userMessages(ids, parts);
    if (role === 'assistant') return assistantMessage(out, ids, parts);
    const content = joinText(parts, '\n\n');
    return content ? { role, content } : [];
  });
}

/** OpenAI's strict mode refuses a schema unless each of its objects is closed and requires all its properties. */
function fitsStrictMode(schema: unknown): boolean {
  if (typeof schema !== 'object' || schema === null) return true;
  const { type, properties, required, additionalProperties } = asObject(schema);
  if (type === 'object') {
    const names = new Set(Array.isArray(required) ? required : []);
    const optional = Object.keys(asObject(properties)).some((name) => !names.has(name));
    if (additionalProperties !== false || optional) return false;
  }
  return Object.values(schema).every(fitsStrictMode);
}

function strictness(out: Outgoing, { strict, schema }: Pick<Tool, 'strict' | 'schema'>): boolean | undefined {
  return strict && carry(out, 'strict', strict, out.target.dialect.kind === 'local' || fitsStrictMode(schema));
}

function toolFields(out: Outgoing): JsonObject | undefined {
  const { tools, toolChoice: choice, parallelCalls } = out.conversation;
  if (tools.length === 0) return undefined;
  const named = ({ name }: { name: string }): JsonObject => ({ name: portable(name, MAX_TOOL_NAME_LENGTH) });
  return {
    tools: tools.map((tool) => ({
      type: 'function',
      function: {
        ...named(tool),
        description: tool.description,
        parameters: tool.schema ?? NO_ARGUMENTS,
        strict: strictness(out, tool),
      },
    })),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: named(choice) } : choice,
    parallel_tool_calls: parallelCalls,
  };
}

function responseFormat(out: Outgoing): JsonObject | undefined {
  const { format } = out.conversation;
  if (typeof format !== 'object') return format && { type: 'json_object' };
  const { name = 'response', description, schema } = format;
  return { type: 'json_schema', json_schema: { name, description, schema, strict: strictness(out, format) } };
}

function sampling(out: Outgoing): JsonObject {
  const { conversation, target } = out;
  const taken = !isReasoningModel(target.model);
  const asked = {
    temperature: carry(out, 'temperature', conversation.temperature, taken),
    top_p: carry(out, 'top_p', conversation.topP, taken),
    top_k: carry(out, 'top_k', conversation.topK, target.dialect.kind === 'local'),
  };
  return {
    ...target.sampling,
    ...Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined)),
  };
}

export function writeChatRequest(out: Outgoing): JsonObject {
  const { conversation, target } = out;
  const { stop, effort, user, cacheKey, tools, turns } = conversation;
  const markable = [conversation, ...tools, ...turns.flatMap((turn) => turn.parts)];
  if (markable.some((item) => 'cache' in item && isObject(item.cache))) out.dropped.add('cache_control');
  return {
    model: target.model,
    messages: messages(out),
    ...toolFields(out),
    response_format: responseFormat(out),
    [chatAllowanceField(target)]: out.maxOutputTokens,
    stop: stop?.length ? stop : undefined,
    ...sampling(out),
    reasoning_effort: carry(out, 'effort', effort === 'max' ? 'high' : effort, takesEffort(target.model)),
    user: user && user.length > MAX_USER_LENGTH ? portable(user, MAX_USER_LENGTH) : user,
    prompt_cache_key: carry(out, 'prompt_cache_key', cacheKey, target.dialect.kind === 'openai'),
    ...(out.stream && { stream: true, stream_options: { include_usage: true } }),
  };
}
