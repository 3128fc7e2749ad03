import { type Prompt, promptTokens, tokensOf, trailing } from '../core/prompt.ts';
import { Refusal, refuseIf } from '../core/refusal.ts';
import { type ChatRequest, chatPrompt, parseChat } from '../wire/chat-request.ts';
import { completionPrompt, embeddingPrompt } from '../wire/plain-text.ts';
import type { Model } from './model.ts';

/** The default `--ubatch-size`, which one text to embed must fit. */
const BATCH_TOKENS = 512;

/** A request as llama-server understands it, with what it silently ignores taken out. */
export function llamaPrompt(path: string, json: unknown, model: Model): Prompt {
  const prompt = read(path, json, model);
  const tokens = promptTokens(prompt);
  const { context } = model;
  refuseIf(
    tokens >= context,
    `request (${tokens} tokens) exceeds the available context size (${context} tokens), try increasing it`,
    { type: 'exceed_context_size_error', extra: { n_prompt_tokens: tokens, n_ctx: context } },
  );
  const asked = prompt.maxTokens === undefined || prompt.maxTokens < 0 ? Infinity : prompt.maxTokens;
  return { ...prompt, model: model.id, maxTokens: Math.min(asked, context - tokens) };
}

function read(path: string, json: unknown, model: Model): Prompt {
  switch (path) {
    case '/v1/chat/completions':
      if ((json as any).tools?.some?.((tool: any) => tool?.type !== 'function')) {
        throw new Refusal(500, 'Failed to parse tools: Unsupported tool type');
      }
      return readChat(parseChat(json), model);
    case '/v1/completions':
      return completionPrompt(json);
    case '/v1/embeddings':
      return readEmbedding(json, model);
    default:
      throw new Refusal(404, 'File Not Found');
  }
}

function readEmbedding(json: unknown, model: Model): Prompt {
  if (!model.embedding) throw new Refusal(501, 'This server does not support embeddings. Start it with `--embeddings`');
  const prompt = embeddingPrompt(json);
  const longest = Math.max(...prompt.segments.map(({ text }) => tokensOf(text)));
  if (longest <= BATCH_TOKENS) return prompt;
  throw new Refusal(500, `input (${longest} tokens) is too large to process. increase the physical batch size`);
}

function readChat(request: ChatRequest, model: Model): Prompt {
  const prompt = chatPrompt(model.tools ? request : { ...request, tools: null });
  refuseIf((request.n ?? 1) > model.slots, 'n_cmpl cannot be greater than the number of slots, please increase -np');
  refuseIf(
    trailing(request.messages, ({ role }) => role === 'assistant').length > 1,
    'Cannot have 2 or more assistant messages at the end of the list.',
  );
  if (prompt.images && !model.images) {
    throw new Refusal(
      500,
      'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj',
    );
  }
  try {
    for (const call of request.messages.flatMap((entry) => entry.tool_calls ?? [])) JSON.parse(call.function.arguments);
  } catch {
    throw new Refusal(500, 'Failed to parse tool call arguments as JSON');
  }
  return { ...prompt, toolChoice: typeof prompt.toolChoice === 'object' ? 'auto' : prompt.toolChoice };
}
