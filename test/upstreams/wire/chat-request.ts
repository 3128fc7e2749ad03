import { z } from 'zod';
import { imageText, type Prompt, trailing } from '../core/prompt.ts';
import { refuseIf, shaped } from '../core/refusal.ts';

const part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image_url'), image_url: z.object({ url: z.string().regex(/^(https?|data):/) }) }),
  z.object({ type: z.enum(['input_audio', 'file', 'refusal']) }),
]);

const message = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: z.union([z.string(), z.array(part)]).nullish(),
  tool_call_id: z.string().optional(),
  tool_calls: z
    .array(
      z.object({
        id: z.string(),
        type: z.literal('function'),
        function: z.object({ name: z.string().min(1), arguments: z.string() }),
      }),
    )
    .nullish(),
});
type Message = z.infer<typeof message>;

const chatRequest = z.object({
  model: z.string().default(''),
  messages: z.array(message).min(1),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  max_tokens: z.int().nullish(),
  max_completion_tokens: z.int().nullish(),
  n: z.int().positive().nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
  temperature: z.number().nullish(),
  tools: z
    .array(
      z.object({
        type: z.literal('function'),
        function: z.object({ name: z.string(), parameters: z.looseObject({}).optional() }),
      }),
    )
    .nullish(),
  tool_choice: z
    .union([
      z.enum(['auto', 'none', 'required']),
      z.object({ type: z.literal('function'), function: z.object({ name: z.string() }) }),
    ])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  response_format: z
    .object({
      type: z.enum(['text', 'json_object', 'json_schema']),
      json_schema: z.object({ name: z.string().optional(), schema: z.unknown().optional() }).optional(),
    })
    .nullish(),
});
export type ChatRequest = z.infer<typeof chatRequest>;

const OTHER_OPENAI_FIELDS = `audio frequency_penalty logit_bias logprobs metadata modalities prediction presence_penalty
  prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort safety_identifier seed service_tier store
  top_logprobs top_p user verbosity web_search_options`.split(/\s+/);

export function parseChat(json: unknown): ChatRequest {
  const request = shaped(chatRequest, json);
  for (const [index, { role, content, tool_calls }] of request.messages.entries()) {
    refuseIf(content == null && !(role === 'assistant' && tool_calls), `messages.${index}: content is required`);
  }
  return request;
}

export function chatPrompt(request: ChatRequest): Prompt {
  const { messages, tool_choice: choice, response_format: format } = request;
  const tools = (request.tools ?? []).map((tool) => tool.function);
  return {
    model: request.model,
    stream: request.stream === true,
    segments: [...tools.map((tool) => JSON.stringify(tool)), ...messages.map(render)].map((text) => ({ text })),
    maxTokens: request.max_completion_tokens ?? request.max_tokens ?? undefined,
    tools: tools.map(({ name, parameters }) => ({ name, schema: parameters })),
    toolChoice: typeof choice === 'object' && choice ? choice.function : (choice ?? 'auto'),
    results: trailing(messages, ({ role }) => role === 'tool').map(contentText),
    schema: format?.type === 'json_object' ? {} : format?.json_schema?.schema,
    images: messages.some(hasImage),
  };
}

/** The rules that providers enforce and llama-server does not. */
export function checkProviderRules(request: ChatRequest): void {
  const { tools, tool_choice: choice, response_format: format } = request;
  const names = tools?.map((tool) => tool.function.name);
  refuseIf(request.stream_options && !request.stream, 'stream_options is only allowed when stream is enabled.');
  refuseIf(names?.length === 0, 'tools: the array is empty.');
  refuseIf(
    names?.some((name) => !/^[\w-]{1,64}$/.test(name)),
    'tools: a function name does not match ^[a-zA-Z0-9_-]{1,64}$.',
  );
  refuseIf(!tools && choice != null, 'tool_choice is only allowed when tools are specified.');
  refuseIf(!tools && request.parallel_tool_calls != null, 'parallel_tool_calls is only allowed with tools.');
  refuseIf(
    choice && typeof choice === 'object' && !names?.includes(choice.function.name),
    'tool_choice: no such tool.',
  );
  refuseIf(format?.type === 'json_schema' && !format.json_schema?.name, 'response_format.json_schema.name is missing.');
  refuseIf(Array.isArray(request.stop) && request.stop.length > 4, 'stop: at most 4 sequences are allowed.');
  refuseIf((request.temperature ?? 0) > 2, 'temperature: the maximum is 2.');
  checkHistory(request.messages);
}

/** What only OpenAI itself refuses, with its reasoning models. */
export function checkOpenAiRules(request: ChatRequest): void {
  const unknown = Object.keys(request).find((key) => !(key in chatRequest.shape || OTHER_OPENAI_FIELDS.includes(key)));
  refuseIf(unknown, `Unknown parameter: '${unknown}'.`, { code: 'unknown_parameter', param: unknown });
  refuseIf('max_tokens' in request, "max_tokens is not supported with this model. Use 'max_completion_tokens'.", {
    code: 'unsupported_parameter',
    param: 'max_tokens',
  });
  const ids = request.messages.flatMap((entry) => entry.tool_calls ?? []).map((call) => call.id);
  refuseIf(
    ids.some((id) => id.length > 40),
    'A tool call id is longer than 40 characters.',
  );
}

function checkHistory(messages: Message[]): void {
  let open = new Set<string | undefined>();
  const requireAnswers = (): void => refuseIf(open.size > 0, `No tool message follows tool call ${[...open][0]}.`);
  for (const [index, entry] of messages.entries()) {
    refuseIf(entry.role !== 'user' && hasImage(entry), `messages.${index}: only user messages may hold images.`);
    refuseIf(Array.isArray(entry.content) && entry.content.length === 0, `messages.${index}.content: empty array.`);
    refuseIf(entry.tool_calls?.length === 0, `messages.${index}.tool_calls: empty array.`);
    if (entry.role === 'tool') {
      refuseIf(!open.delete(entry.tool_call_id), `messages.${index}: a tool message must answer a preceding call.`);
      continue;
    }
    requireAnswers();
    open = new Set(entry.tool_calls?.map((call) => call.id));
  }
  requireAnswers();
}

function hasImage({ content }: Message): boolean {
  return Array.isArray(content) && content.some(({ type }) => type === 'image_url');
}

function contentText({ content }: Message): string {
  if (!Array.isArray(content)) return content ?? '';
  return content.map((piece) => (piece.type === 'text' ? piece.text : imageText(piece))).join('');
}

/** The role takes one token, as in a chat template. */
function render(entry: Message): string {
  const calls = (entry.tool_calls ?? []).map((call) => call.function.name + call.function.arguments);
  return entry.role.slice(0, 4) + contentText(entry) + calls.join('');
}
