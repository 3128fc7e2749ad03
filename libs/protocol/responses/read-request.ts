import { cacheMarker, readFormat, readSharedSettings } from '../chat/shared-fields.ts';
import {
  type Call,
  type Content,
  type Conversation,
  dropOthers,
  emptyConversation,
  foreign,
  mediaSource,
  storedAnswer,
  type Turn,
} from '../conversation.ts';
import * as field from '../fields.ts';
import { isOwnId } from '../ids.ts';
import { asText, isSet, type JsonObject } from '../json/values.ts';
import { readOnce } from '../read-once.ts';
import { readReasoningItem } from './reasoning.ts';
import { freeformArguments, qualifiedName, readChoice, readTools } from './tools.ts';

const CARRIED = new Set([
  ...['model', 'input', 'instructions', 'stream', 'max_output_tokens', 'tools', 'tool_choice', 'parallel_tool_calls'],
  ...['text', 'reasoning', 'temperature', 'top_p', 'top_k', 'user', 'safety_identifier', 'prompt_cache_key'],
]);
const CARRIED_OF_TEXT = new Set(['format']);
const CARRIED_OF_REASONING = new Set(['effort']);
const STORED_STATE = ['previous_response_id', 'conversation', 'prompt'];

/** The record of a tool that OpenAI ran. The assistant's text says what came of it. */
const HOSTED_RECORD = /^((web_search|file_search|code_interpreter|mcp)_call|mcp_list_tools)$/;

function readPart(into: Conversation, part: JsonObject, param: string): Content {
  const cache = cacheMarker(part);
  if (part.type === 'input_text' || part.type === 'output_text' || part.type === 'text') {
    return { type: 'text', text: field.text(part.text, `${param}.text`), cache };
  }
  if (part.type === 'refusal') return { type: 'text', text: asText(part.refusal) };
  const url = asText(part.image_url ?? part.file_data ?? part.file_url);
  if (url && part.type === 'input_image') {
    const detail = part.detail === 'original' ? 'high' : asText(part.detail);
    return { type: 'image', source: mediaSource(url), detail: detail || undefined, cache };
  }
  if (!url || part.type !== 'input_file') return foreign(into, part);
  return { type: 'file', source: mediaSource(url), filename: asText(part.filename) || undefined, cache };
}

function readContent(into: Conversation, value: unknown, param: string): Content[] {
  if (typeof value === 'string') return [{ type: 'text', text: value }];
  if (!Array.isArray(value)) field.invalid(param, 'a string or an array of parts');
  return field.each(value, param, (part, partParam) => readPart(into, part, partParam));
}

function readMessage(into: Conversation, item: JsonObject, param: string): Turn {
  const role = item.role === 'developer' ? 'system' : item.role;
  if (role !== 'user' && role !== 'assistant' && role !== 'system') {
    field.invalid(`${param}.role`, '"user", "assistant", "system" or "developer"');
  }
  return { role, parts: readContent(into, item.content, `${param}.content`) };
}

function readCall(item: JsonObject, param: string): Call {
  return {
    type: 'call',
    id: field.text(item.call_id, `${param}.call_id`),
    name: qualifiedName(field.text(item.name, `${param}.name`), item.namespace),
    input: item.type === 'custom_tool_call' ? freeformArguments(asText(item.input)) : asText(item.arguments),
  };
}

const readItem = readOnce((into, item, param): Turn | undefined => {
  const type = item.type ?? (isSet(item.id) && !isSet(item.role) ? 'item_reference' : 'message');
  switch (type) {
    case 'message':
      return readMessage(into, item, param);
    case 'function_call':
    case 'custom_tool_call':
      return { role: 'assistant', parts: [readCall(item, param)] };
    case 'function_call_output':
    case 'custom_tool_call_output': {
      const content = readContent(into, item.output, `${param}.output`);
      return { role: 'user', parts: [{ type: 'result', id: field.text(item.call_id, `${param}.call_id`), content }] };
    }
    case 'reasoning':
      // Without its encrypted content, OpenAI looks the item up by id and bills what it finds.
      into.pointsElsewhere ||= isSet(item.id) && !isOwnId(item.id) && !item.encrypted_content;
      return { role: 'assistant', parts: [readReasoningItem(item)] };
    case 'item_reference':
      storedAnswer(into, field.text(item.id, `${param}.id`));
      return { role: 'user', parts: [foreign(into, { ...item, type })] };
    case 'additional_tools':
      readTools(into, item.tools, `${param}.tools`);
      return undefined;
    default:
      if (!HOSTED_RECORD.test(field.safeName(type))) return { role: 'user', parts: [foreign(into, { ...item, type })] };
      into.dropped.add(field.safeName(type));
      into.pointsElsewhere = true;
      return undefined;
  }
});

function readStoredState(into: Conversation, json: JsonObject): void {
  if (isOwnId(json.previous_response_id)) {
    const advice = 'That one was translated from another protocol and not stored: send the whole history in `input`';
    field.invalid('previous_response_id', `the id of a response that a provider stored. ${advice}`);
  }
  if (json.background)
    field.invalid('background', 'false, since the gateway cannot meter an answer that it never sees');
  if (json.previous_response_id) storedAnswer(into, field.text(json.previous_response_id, 'previous_response_id'));
  const stored = STORED_STATE.find((name) => json[name]);
  if (!stored) return;
  into.barrier = `state that is stored at a provider (\`${stored}\`)`;
  into.pointsElsewhere = true;
}

function readTurns(into: Conversation, json: JsonObject): Turn[] {
  const instructions = field.optional(field.text, json.instructions, 'instructions');
  const system: Turn[] = instructions ? [{ role: 'system', parts: [{ type: 'text', text: instructions }] }] : [];
  const { input } = json;
  if (typeof input === 'string') return [...system, { role: 'user', parts: [{ type: 'text', text: input }] }];
  if (!Array.isArray(input) && (isSet(input) || !into.barrier)) field.invalid('input', 'a string or an array of items');
  const turns = field.each(input, 'input', (item, param) => readItem(into, item, param));
  return [...system, ...turns.filter((turn) => turn !== undefined)];
}

export function readResponsesRequest(json: JsonObject): Conversation {
  const into = emptyConversation();
  readStoredState(into, json);
  readTools(into, json.tools, 'tools');
  into.turns = readTurns(into, json);
  readChoice(into, json.tool_choice);
  readSharedSettings(into, json);
  into.maxOutputTokens = field.optional(field.count, json.max_output_tokens, 'max_output_tokens');
  const text = field.optional(field.object, json.text, 'text') ?? {};
  const format = field.optional(field.object, text.format, 'text.format');
  if (format) readFormat(into, format.type, format);
  const reasoning = field.optional(field.object, json.reasoning, 'reasoning') ?? {};
  into.effort = field.optional(field.text, reasoning.effort, 'reasoning.effort');
  const logprobs = Array.isArray(json.include) && json.include.includes('message.output_text.logprobs');
  if (logprobs || json.top_logprobs) into.barrier ??= 'log probabilities';
  dropOthers(into, json, CARRIED);
  dropOthers(into, text, CARRIED_OF_TEXT, 'text.');
  dropOthers(into, reasoning, CARRIED_OF_REASONING, 'reasoning.');
  return into;
}
