import type { IncomingHttpHeaders } from 'node:http';
import { LRUCache } from 'lru-cache';
import { type Answer, compose } from './core/answer.ts';
import type { Rendering } from './core/deliver.ts';
import type { Exchange } from './core/exchange.ts';
import { type PaidOptions, PaidUpstream } from './core/paid-upstream.ts';
import { type Prompt, promptTokens } from './core/prompt.ts';
import { PromptCache } from './core/prompt-cache.ts';
import { Refusal, refuseIf } from './core/refusal.ts';
import type { Script } from './core/script.ts';
import { bearer } from './core/upstream.ts';
import { renderChat, renderCompletion } from './wire/chat-answer.ts';
import { chatPrompt, checkOpenAiRules, checkProviderRules, parseChat } from './wire/chat-request.ts';
import { completionPrompt, embeddingPrompt, renderEmbeddings } from './wire/plain-text.ts';
import { renderResponse, storedIds } from './wire/responses-answer.ts';
import { responsesPrompt } from './wire/responses-request.ts';

export interface ProviderOptions extends PaidOptions {
  /** Like OpenAI itself, refuses unknown chat fields, `max_tokens` and long tool ids. */
  strict?: boolean;
  /** Reports and charges cache writes, as OpenAI's newer models do. */
  chargeCacheWrites?: boolean;
  /** Default: true. */
  images?: boolean;
}

/** An OpenAI-compatible provider: Chat Completions, Responses, Completions, Embeddings and Models. */
export function startProvider(options: ProviderOptions = {}): Promise<SimulatedProvider> {
  return new SimulatedProvider(options, limitHeaders).listen();
}

export class SimulatedProvider extends PaidUpstream<ProviderOptions> {
  readonly #cache = new PromptCache(this.options.minCacheTokens, this.cacheClock);
  readonly #issued = new LRUCache<string, true>({ max: 10_000 });

  protected authenticate(headers: IncomingHttpHeaders): void {
    if (!this.accepts(bearer(headers))) throw new Refusal(401, 'Incorrect API key.', { code: 'invalid_api_key' });
  }

  protected envelope({ status, message, details }: Refusal): unknown {
    const { type = status < 500 ? 'invalid_request_error' : 'server_error', param = null, code = null } = details;
    return { error: { message, type, param, code } };
  }

  protected get({ pathname }: URL): unknown {
    if (pathname !== '/v1/models') throw new Refusal(404, `Invalid URL (GET ${pathname})`);
    const data = (this.options.models ?? []).map((id) => ({ id, object: 'model', created: 0, owned_by: 'system' }));
    return { object: 'list', data };
  }

  protected async post(path: string, exchange: Exchange): Promise<void> {
    const { json, number } = exchange.call;
    const prompt = this.#read(path, json);
    const tokens = promptTokens(prompt);
    const embedding = path === '/v1/embeddings';
    const { context, maxOutput, images, chargeCacheWrites = false } = this.options;
    refuseIf(!prompt.model, 'You must provide a model parameter.');
    this.requireModel(prompt.model);
    refuseIf(prompt.images && images === false, 'image_url is only supported by certain models.');
    refuseIf(!embedding && (prompt.maxTokens ?? 1) < 1, 'max_tokens must be at least 1.');
    refuseIf((prompt.maxTokens ?? 0) > maxOutput, `max_tokens is too large: the maximum is ${maxOutput}.`);
    refuseIf(tokens > context, `This model's maximum context length is ${context} tokens, but you sent ${tokens}.`, {
      code: 'context_length_exceeded',
    });

    const script = await this.scriptFor(exchange);
    const choices = json.n ?? 1;
    this.limits.admit(exchange, tokens + (prompt.maxTokens ?? 0) * choices);
    const cached = embedding ? undefined : this.#cache.automatic(prompt, chargeCacheWrites);
    const answer = compose(number, prompt, script, cached?.usage ?? { input: tokens });
    if (script.usage?.output === undefined) answer.usage.output *= choices;
    const rendering = this.#render(path, json, answer, script);
    await this.deliverAndBill(exchange, { stream: prompt.stream, script, answer, rendering, onStart: cached?.commit });
  }

  #read(path: string, json: unknown): Prompt {
    switch (path) {
      case '/v1/chat/completions': {
        const request = parseChat(json);
        checkProviderRules(request);
        if (this.options.strict) checkOpenAiRules(request);
        return chatPrompt(request);
      }
      case '/v1/responses':
        return responsesPrompt(json, this.#issued);
      case '/v1/completions': {
        const prompt = completionPrompt(json);
        return { ...prompt, maxTokens: prompt.maxTokens ?? 16 };
      }
      case '/v1/embeddings':
        return embeddingPrompt(json);
      default:
        throw new Refusal(404, `Invalid URL (POST ${path})`);
    }
  }

  #render(path: string, json: any, answer: Answer, script: Script): Rendering {
    if (path === '/v1/embeddings') return renderEmbeddings(json, answer);
    if (path === '/v1/responses') {
      for (const id of Object.values(storedIds(answer))) this.#issued.set(id, true);
      return renderResponse(answer);
    }
    const style = { ...script, includeUsage: json.stream_options?.include_usage, choices: json.n ?? 1 };
    return (path === '/v1/completions' ? renderCompletion : renderChat)(answer, style);
  }
}

function limitHeaders(unit: string, limit: number, remaining: number, resetMs: number): Record<string, string> {
  const minutes = resetMs >= 60_000 ? `${Math.floor(resetMs / 60_000)}m` : '';
  return {
    [`x-ratelimit-limit-${unit}`]: String(limit),
    [`x-ratelimit-remaining-${unit}`]: String(remaining),
    [`x-ratelimit-reset-${unit}`]: resetMs < 1000 ? `${resetMs}ms` : `${minutes}${(resetMs % 60_000) / 1000}s`,
  };
}
