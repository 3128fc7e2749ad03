import {
  type Content,
  type Conversation,
  chooseTool,
  dropOthers,
  emptyConversation,
  foreign,
  hostedTool,
  type Media,
  type Part,
  storedAnswer,
  type ToolChoice,
  type Turn,
} from '../conversation.ts';
import * as field from '../fields.ts';
import { asObject, asObjects, asText, isObject, isSet, type JsonObject } from '../json/values.ts';
import { readOnce } from '../read-once.ts';

const CARRIED = new Set([
  ...['model', 'messages', 'system', 'stream', 'max_tokens', 'stop_sequences', 'tools', 'tool_choice', 'metadata'],
  ...['output_config', 'output_format', 'temperature', 'top_p', 'top_k', 'cache_control'],
]);
const CARRIED_OUTPUT_CONFIG = new Set(['effort', 'format']);
const CARRIED_OF_TOOL = new Set(['type', 'name', 'description', 'input_schema', 'strict', 'cache_control']);

const HOSTED_TOOL = /^(web_search|web_fetch|code_execution|tool_search|advisor)/;
/** The record of a tool that Anthropic ran. The assistant's text says what came of it. */
const HOSTED_RECORD = /^(server_tool_use|mcp_tool_use|\w+_tool_result)$/;

function cacheOf(holder: JsonObject): JsonObject | undefined {
  return isObject(holder.cache_control) ? holder.cache_control : undefined;
}

function readSource(source: JsonObject): Media['source'] | undefined {
  if (source.type === 'base64') return { mediaType: asText(source.media_type), base64: asText(source.data) };
  return source.type === 'url' ? { url: asText(source.url) } : undefined;
}

function heading(...lines: unknown[]): Content[] {
  const text = lines.map(asText).filter(Boolean).join('\n');
  return text ? [{ type: 'text', text }] : [];
}

function readDocument(into: Conversation, block: JsonObject, param: string): Content[] {
  const given = field.object(block.source, `${param}.source`);
  const opening = heading(block.title, block.context);
  if (asObject(block.citations).enabled) into.dropped.add('citations');
  if (given.type === 'text') return [...opening, { type: 'text', text: asText(given.data), cache: cacheOf(block) }];
  if (given.type === 'content') return [...opening, ...readContents(into, given.content, `${param}.source.content`)];
  const source = readSource(given);
  return source ? [...opening, { type: 'file', source, cache: cacheOf(block) }] : [foreign(into, block)];
}

function readContent(into: Conversation, block: JsonObject, param: string): Content[] {
  switch (block.type) {
    case 'text':
      if (asObjects(block.citations).length > 0) into.dropped.add('citations');
      return [{ type: 'text', text: field.text(block.text, `${param}.text`), cache: cacheOf(block) }];
    case 'image': {
      const source = readSource(field.object(block.source, `${param}.source`));
      return [source ? { type: 'image', source, cache: cacheOf(block) } : foreign(into, block)];
    }
    case 'document':
      return readDocument(into, block, param);
    case 'search_result':
      return [...heading(block.title, block.source), ...readContents(into, block.content, `${param}.content`)];
    case 'tool_reference':
      return heading(block.tool_name);
    default:
      return [foreign(into, block)];
  }
}

function readBlocks<T>(value: unknown, param: string, read: (block: JsonObject, param: string) => T[]): T[] {
  if (typeof value === 'string') return read({ type: 'text', text: value }, param);
  if (isSet(value) && !Array.isArray(value)) field.invalid(param, 'a string or an array of blocks');
  return field.each(value, param, read).flat();
}

function readContents(into: Conversation, value: unknown, param: string): Content[] {
  return readBlocks(value, param, (block, blockParam) => readContent(into, block, blockParam));
}

function readPart(into: Conversation, block: JsonObject, param: string): Part[] {
  const cache = cacheOf(block);
  switch (block.type) {
    case 'tool_use': {
      const id = field.text(block.id, `${param}.id`);
      const name = field.text(block.name, `${param}.name`);
      return [{ type: 'call', id, name, input: field.object(block.input ?? {}, `${param}.input`), cache }];
    }
    case 'tool_result': {
      const id = field.text(block.tool_use_id, `${param}.tool_use_id`);
      if (block.is_error === true) into.dropped.add('is_error');
      return [{ type: 'result', id, content: readContents(into, block.content, `${param}.content`), cache }];
    }
    case 'thinking':
      return [{ type: 'reasoning', text: asText(block.thinking), signature: asText(block.signature) }];
    case 'redacted_thinking':
      return [{ type: 'reasoning', text: '', redacted: asText(block.data) }];
    default:
      if (!HOSTED_RECORD.test(field.safeName(block.type))) return readContent(into, block, param);
      into.dropped.add(field.safeName(block.type));
      return [];
  }
}

/** How many parts of a conversation one block is read as. */
export function partCount(block: JsonObject): number {
  return readPart(emptyConversation(), block, 'content').length;
}

const readSystemBlock = readOnce(readContent);

const readTurn = readOnce((into, { role, content }, param): Turn => {
  if (role !== 'user' && role !== 'assistant' && role !== 'system') {
    field.invalid(`${param}.role`, '"user", "assistant" or "system"');
  }
  if (!isSet(content)) field.invalid(`${param}.content`, 'a string or an array of blocks');
  return { role, parts: readBlocks(content, `${param}.content`, (block, at) => readPart(into, block, at)) };
});

function readTool(into: Conversation, tool: JsonObject, param: string): void {
  if ((tool.type ?? 'custom') === 'custom') {
    into.tools.push({
      name: field.text(tool.name, `${param}.name`),
      description: field.optional(field.text, tool.description, `${param}.description`),
      schema: field.optional(field.object, tool.input_schema, `${param}.input_schema`),
      strict: tool.strict === true || undefined,
      cache: cacheOf(tool),
    });
    dropOthers(into, tool, CARRIED_OF_TOOL, 'tools.');
  } else if (HOSTED_TOOL.test(asText(tool.type))) hostedTool(into, tool.type);
  else {
    // Only Anthropic knows the schema of such a tool, and it bills that as input.
    into.barrier ??= `a tool of type ${field.safeName(tool.type)}`;
    into.pointsElsewhere = true;
  }
}

function toolChoice({ type, name }: JsonObject): ToolChoice | undefined {
  if (type === 'auto' || type === 'none') return type;
  if (type === 'any') return 'required';
  return type === 'tool' ? { name: asText(name) } : undefined;
}

function readSettings(into: Conversation, json: JsonObject): void {
  const choice = field.optional(field.object, json.tool_choice, 'tool_choice');
  if (choice) chooseTool(into, toolChoice(choice));
  if (choice?.disable_parallel_tool_use) into.parallelCalls = false;
  const output = field.optional(field.object, json.output_config, 'output_config') ?? {};
  const format = field.optional(field.object, output.format ?? json.output_format, 'output_config.format');
  if (format) into.format = { schema: field.object(format.schema, 'output_config.format.schema'), strict: true };
  into.effort = field.optional(field.text, output.effort, 'output_config.effort');
  dropOthers(into, output, CARRIED_OUTPUT_CONFIG, 'output_config.');
  into.stop = field.optional(field.texts, json.stop_sequences, 'stop_sequences');
  into.temperature = field.optional(field.number, json.temperature, 'temperature');
  into.topP = field.optional(field.number, json.top_p, 'top_p');
  into.topK = field.optional(field.number, json.top_k, 'top_k');
  into.user = asText(asObject(json.metadata).user_id) || undefined;
  into.cache = cacheOf(json);
}

/** Fields that leave part of the input, or of the work, with Anthropic. */
function readServerSide(into: Conversation, json: JsonObject): void {
  const previous = asText(asObject(json.thread).previous_message_id);
  if (previous) storedAnswer(into, previous);
  const used = {
    thread: previous,
    resumption: asObject(json.resumption).token,
    compaction: json.compaction,
    container: json.container,
    mcp_servers: asObjects(json.mcp_servers).length,
  };
  const [name] = Object.entries(used).find(([, value]) => value) ?? [];
  if (!name) return;
  into.barrier ??= `\`${name}\``;
  into.pointsElsewhere = true;
}

export function readMessagesRequest(json: JsonObject, path: string): Conversation {
  const into = emptyConversation();
  if (/^[^?]*\/count_tokens\/?(\?|$)/.test(path)) into.choices = 0;
  else into.maxOutputTokens = field.count(json.max_tokens, 'max_tokens');
  const system = readBlocks(json.system, 'system', (block, param) => readSystemBlock(into, block, param));
  const turns = field.each(field.messageList(json.messages), 'messages', (item, param) => readTurn(into, item, param));
  into.turns = system.length > 0 ? [{ role: 'system', parts: system }, ...turns] : turns;
  into.prefill = turns.at(-1)?.role === 'assistant';
  field.each(json.tools, 'tools', (tool, param) => readTool(into, tool, param));
  readSettings(into, json);
  readServerSide(into, json);
  if (into.maxOutputTokens === 0) into.barrier ??= '`max_tokens: 0`, which only warms the cache';
  dropOthers(into, json, CARRIED);
  return into;
}
