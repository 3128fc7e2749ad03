import { z } from 'zod';
import { imageText, type Prompt, trailing } from '../core/prompt.ts';
import { refuseIf, shaped } from '../core/refusal.ts';

const content = z.union([
  z.string(),
  z.array(
    z.discriminatedUnion('type', [
      z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
      z.object({ type: z.literal('input_image'), image_url: z.string().nullish() }),
      z.object({ type: z.enum(['input_file', 'refusal']) }),
    ]),
  ),
]);

const id = z.string().nullish();
const item = z.union([
  z.object({
    type: z.literal('message').optional(),
    id,
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content,
  }),
  z.object({ type: z.literal('function_call'), id, call_id: z.string(), name: z.string(), arguments: z.string() }),
  z.object({ type: z.literal('custom_tool_call'), id, call_id: z.string(), name: z.string(), input: z.string() }),
  z.object({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    id,
    call_id: z.string(),
    output: content,
  }),
  z.object({ type: z.literal('reasoning'), id, summary: z.array(z.unknown()), encrypted_content: id }),
  z.object({ type: z.enum(['item_reference', 'web_search_call']), id }),
]);
type Item = z.infer<typeof item>;

const responsesRequest = z.object({
  model: z.string(),
  input: z.union([z.string(), z.array(item)]),
  instructions: z.string().nullish(),
  stream: z.boolean().nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  previous_response_id: id,
  tools: z.array(z.object({ type: z.string(), name: z.string().optional(), parameters: z.any().optional() })).nullish(),
  tool_choice: z.union([z.enum(['auto', 'none', 'required']), z.object({ name: z.string() })]).nullish(),
  reasoning: z.object({ summary: z.string().nullish() }).nullish(),
  text: z.object({ format: z.object({ schema: z.any().optional() }).optional() }).nullish(),
  messages: z.never().optional(),
  max_tokens: z.never().optional(),
  stream_options: z.object({ include_usage: z.never().optional() }).nullish(),
});

/** `issued` holds the ids of the responses and reasoning items that this provider gave out. */
export function responsesPrompt(json: unknown, issued: { has(id: string): boolean }): Prompt {
  const request = shaped(responsesRequest, json);
  const { input, previous_response_id: previous } = request;
  const items: Item[] = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  const tools = request.tools ?? [];
  const functions = tools.filter(({ type }) => type === 'function');
  refuseIf(previous && !issued.has(previous), `Previous response with id '${previous}' not found.`, {
    code: 'previous_response_not_found',
  });
  refuseIf(
    functions.some(({ name }) => !name),
    'tools: a function has no name.',
  );
  for (const entry of items) checkItem(entry, issued);
  if (!previous) checkPairs(items);

  const texts = [...tools.map((tool) => JSON.stringify(tool)), request.instructions ?? '', ...items.map(render)];
  return {
    model: request.model,
    stream: request.stream === true,
    segments: texts.map((text) => ({ text })),
    maxTokens: request.max_output_tokens ?? undefined,
    tools: functions.map(({ name, parameters }) => ({ name: name!, schema: parameters ?? undefined })),
    toolChoice: request.tool_choice ?? 'auto',
    results: trailing(items, (entry) => 'output' in entry).map(render),
    schema: request.text?.format?.schema,
    thinking: Boolean(request.reasoning?.summary),
  };
}

function checkItem(entry: Item, issued: { has(id: string): boolean }): void {
  refuseIf(entry.type === 'reasoning' && !issued.has(entry.id ?? ''), `Item with id '${entry.id}' not found.`);
  refuseIf(entry.type === 'function_call' && entry.id && !entry.id.startsWith('fc'), "An id must begin with 'fc'.");
  if (!('role' in entry) || typeof entry.content === 'string') return;
  const wrong = entry.role === 'assistant' ? 'input_text' : 'output_text';
  refuseIf(
    entry.content.some(({ type }) => type === wrong),
    `Invalid value '${wrong}' in a message with role ${entry.role}.`,
  );
}

function checkPairs(items: Item[]): void {
  const open = new Set<string>();
  for (const entry of items) {
    if ('output' in entry) refuseIf(!open.delete(entry.call_id), `No tool call found for output ${entry.call_id}.`);
    else if ('call_id' in entry) open.add(entry.call_id);
  }
  refuseIf(open.size > 0, `No tool output found for function call ${[...open][0]}.`);
}

function contentText(parts: z.infer<typeof content>): string {
  if (typeof parts === 'string') return parts;
  return parts.map((part) => ('text' in part ? part.text : imageText(part))).join('');
}

function render(entry: Item): string {
  if ('role' in entry) return entry.role.slice(0, 4) + contentText(entry.content);
  if ('output' in entry) return contentText(entry.output);
  if ('name' in entry) return entry.name + ('arguments' in entry ? entry.arguments : entry.input);
  return '';
}
