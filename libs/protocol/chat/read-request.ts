import {
  type Call,
  type Content,
  type Conversation,
  chooseTool,
  dropOthers,
  emptyConversation,
  foreign,
  mediaSource,
  type Part,
  type Reasoning,
  type Turn,
} from '../conversation.ts';
import * as field from '../fields.ts';
import { asObject, asObjects, asText, isObject, isSet, type JsonObject } from '../json/values.ts';
import { readOnce } from '../read-once.ts';
import { cacheMarker, readFormat, readFunction, readSharedSettings, readToolChoice } from './shared-fields.ts';
import { reasoningText } from './watch.ts';

const CARRIED = new Set([
  ...['model', 'messages', 'stream', 'stream_options', 'max_tokens', 'max_completion_tokens', 'n', 'stop'],
  ...['tools', 'tool_choice', 'parallel_tool_calls', 'response_format', 'reasoning_effort', 'cache_control'],
  ...['temperature', 'top_p', 'top_k', 'user', 'safety_identifier', 'prompt_cache_key'],
]);

/** Fields that ask for an answer of a kind that no other protocol gives. */
const BARRIERS = [
  ...['audio', 'logprobs', 'functions', 'web_search_options'],
  ...['grammar', 'json_schema', 'guided_json', 'guided_regex', 'guided_choice', 'structured_outputs'],
];

function readPart(into: Conversation, part: JsonObject, param: string): Content {
  const cache = cacheMarker(part);
  switch (part.type) {
    case 'text':
      return { type: 'text', text: field.text(part.text, `${param}.text`), cache };
    case 'refusal':
      return { type: 'text', text: asText(part.refusal), cache };
    case 'image_url': {
      const image = isObject(part.image_url) ? part.image_url : { url: part.image_url };
      const source = mediaSource(field.text(image.url, `${param}.image_url.url`));
      return { type: 'image', source, detail: asText(image.detail) || undefined, cache };
    }
    case 'file': {
      const { file_data: data, filename } = asObject(part.file);
      if (typeof data !== 'string') return foreign(into, part);
      return { type: 'file', source: mediaSource(data), filename: asText(filename) || undefined, cache };
    }
    default:
      return foreign(into, part);
  }
}

function readContent(into: Conversation, message: JsonObject, param: string): Content[] {
  const { content } = message;
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  if (isSet(content) && !Array.isArray(content)) field.invalid(`${param}.content`, 'a string or an array of parts');
  return field.each(content, `${param}.content`, (part, partParam) => readPart(into, part, partParam));
}

function readCall(into: Conversation, call: JsonObject, param: string): Call | Content {
  if (call.type === 'custom') return foreign(into, call);
  const called = field.object(call.function, `${param}.function`);
  return {
    type: 'call',
    id: asText(call.id),
    name: field.text(called.name, `${param}.function.name`),
    input: isObject(called.arguments) ? called.arguments : asText(called.arguments),
    cache: cacheMarker(call),
  };
}

/** `thinking_blocks` is where an earlier answer from Anthropic left its signed thinking. */
function readReasoning(message: JsonObject): Reasoning[] {
  const signed = asObjects(message.thinking_blocks).map(
    (block): Reasoning => ({
      type: 'reasoning',
      text: asText(block.thinking),
      signature: asText(block.signature),
      redacted: asText(block.data),
    }),
  );
  const text = reasoningText(message);
  return signed.length === 0 && text ? [{ type: 'reasoning', text }] : signed;
}

function readAssistantParts(into: Conversation, message: JsonObject, param: string): Part[] {
  if (isSet(message.audio)) foreign(into, { type: 'audio' });
  if (isSet(message.function_call)) into.barrier ??= '`function_call`';
  return [
    ...readReasoning(message),
    ...readContent(into, { content: message.content ?? message.refusal }, param),
    ...field.each(message.tool_calls, `${param}.tool_calls`, (call, callParam) => readCall(into, call, callParam)),
  ];
}

function readTurn(into: Conversation, message: JsonObject, param: string): Turn {
  const role = field.text(message.role, `${param}.role`);
  if (role === 'assistant') return { role, parts: readAssistantParts(into, message, param) };
  const content = readContent(into, message, param);
  if (role === 'system' || role === 'developer') return { role: 'system', parts: content };
  if (role === 'user') return { role, parts: content };
  if (role !== 'tool') into.barrier ??= `a message with the role ${field.safeName(role)}`;
  return { role: 'user', parts: [{ type: 'result', id: asText(message.tool_call_id), content }] };
}

const readMessage = readOnce((into, message, param): Turn => {
  const turn = readTurn(into, message, param);
  const last = turn.parts.at(-1);
  if (isObject(message.cache_control) && last && last.type !== 'reasoning' && last.type !== 'foreign') {
    last.cache ??= message.cache_control;
  }
  if (isSet(message.name) && message.role !== 'tool') into.dropped.add('messages.name');
  return turn;
});

function readTools(into: Conversation, json: JsonObject): void {
  field.each(json.tools, 'tools', (tool, param) => {
    if ((tool.type ?? 'function') === 'function') {
      const declared = field.object(tool.function, `${param}.function`);
      into.tools.push({
        cache: cacheMarker(tool) ?? cacheMarker(declared),
        ...readFunction(declared, `${param}.function`),
      });
    } else {
      into.barrier ??= `a tool of type ${field.safeName(tool.type)}`;
      into.pointsElsewhere ||= tool.type !== 'custom';
    }
  });
  if (isSet(json.tool_choice)) chooseTool(into, readToolChoice(json.tool_choice, asObject(json.tool_choice).function));
}

export function readChatRequest(json: JsonObject): Conversation {
  const into = emptyConversation();
  const messages = field.messageList(json.messages);
  into.turns = field.each(messages, 'messages', (message, param) => readMessage(into, message, param));
  readTools(into, json);
  readSharedSettings(into, json);
  const legacyAllowance = field.allowance(json.max_tokens, 'max_tokens');
  into.maxOutputTokens = field.allowance(json.max_completion_tokens, 'max_completion_tokens') ?? legacyAllowance;
  into.choices = field.choiceCount(json.n, 'n');
  into.stop = field.optional(field.texts, json.stop, 'stop');
  into.effort = field.optional(field.text, json.reasoning_effort, 'reasoning_effort');
  into.cache = cacheMarker(json);
  const format = field.optional(field.object, json.response_format, 'response_format');
  if (format) readFormat(into, format.type, asObject(format.json_schema ?? format));
  if (into.choices > 1) into.barrier ??= 'more than one choice (`n`)';
  for (const name of BARRIERS) if (json[name]) into.barrier ??= `\`${name}\``;
  into.pointsElsewhere ||= isSet(json.web_search_options);
  dropOthers(into, json, CARRIED);
  return into;
}
