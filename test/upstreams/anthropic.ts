import type { IncomingHttpHeaders } from 'node:http';
import { compose, promptTotal } from './core/answer.ts';
import type { Exchange } from './core/exchange.ts';
import { type PaidOptions, PaidUpstream } from './core/paid-upstream.ts';
import { tokensOf } from './core/prompt.ts';
import { PromptCache } from './core/prompt-cache.ts';
import { Refusal, refuseIf } from './core/refusal.ts';
import { bearer } from './core/upstream.ts';
import { renderMessage } from './wire/messages-answer.ts';
import { messagesPrompt, NEW_VERSION, OLD_VERSION } from './wire/messages-request.ts';

export interface AnthropicOptions extends PaidOptions {
  /** Accepts unknown top-level fields even without an `anthropic-beta` header. */
  lenient?: boolean;
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Anthropic's Messages API, in both live versions. */
export function startAnthropic(options: AnthropicOptions = {}): Promise<SimulatedAnthropic> {
  return new SimulatedAnthropic(options, limitHeaders).listen();
}

export class SimulatedAnthropic extends PaidUpstream<AnthropicOptions> {
  readonly #cache = new PromptCache(this.options.minCacheTokens, this.cacheClock);

  protected authenticate(headers: IncomingHttpHeaders): void {
    const version = headers['anthropic-version'];
    const key = version === NEW_VERSION ? bearer(headers) : headers['x-api-key'];
    refuseIf(version === undefined, 'anthropic-version: header is required');
    refuseIf(version !== OLD_VERSION && version !== NEW_VERSION, `anthropic-version: "${version}" is not valid`);
    if (!this.accepts(key)) throw new Refusal(401, 'invalid API key');
  }

  protected envelope({ status, message, details }: Refusal): unknown {
    const type = details.type ?? ERROR_TYPES[status] ?? 'api_error';
    return { type: 'error', error: { type, message }, request_id: 'req_simulated' };
  }

  protected get({ pathname }: URL): unknown {
    if (pathname !== '/v1/models') throw new Refusal(404, 'Not found');
    const data = (this.options.models ?? []).map((id) => ({ type: 'model', id, display_name: id }));
    return { data, has_more: false, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
  }

  protected async post(path: string, exchange: Exchange): Promise<void> {
    const counting = path === '/v1/messages/count_tokens';
    if (!counting && path !== '/v1/messages') throw new Refusal(404, 'Not found');
    const { json, headers, number } = exchange.call;
    const { context, maxOutput, lenient = false } = this.options;
    const version = String(headers['anthropic-version']);
    const prompt = messagesPrompt(json, { version, beta: lenient || 'anthropic-beta' in headers });
    const tokens = prompt.segments.reduce((sum, { text }) => sum + tokensOf(text), 0);
    this.requireModel(prompt.model);
    if (counting) {
      const extra = ['max_tokens', 'stream'].find((key) => key in json);
      refuseIf(extra, `${extra}: Extra inputs are not permitted`);
      return exchange.send(200, { input_tokens: tokens });
    }
    refuseIf(prompt.maxTokens === undefined, 'max_tokens: Field required');
    refuseIf(prompt.maxTokens! > maxOutput, `max_tokens: ${prompt.maxTokens} > ${maxOutput}, the maximum allowed`);
    refuseIf(tokens > context, `prompt is too long: ${tokens} tokens > ${context} maximum`);

    const script = await this.scriptFor(exchange);
    const { usage, commit } = this.#cache.marked(prompt);
    const answer = compose(number, prompt, script, usage);
    this.limits.admit(exchange, promptTotal(answer.usage) - answer.usage.cacheRead + answer.usage.output);
    const rendering = renderMessage(answer);
    await this.deliverAndBill(exchange, { stream: prompt.stream, script, answer, rendering, onStart: commit });
  }
}

function limitHeaders(unit: string, limit: number, remaining: number, resetMs: number): Record<string, string> {
  // The real header is precise to the second.
  const reset = new Date(Math.ceil((Date.now() + resetMs) / 1000) * 1000).toISOString().replace('.000', '');
  return {
    [`anthropic-ratelimit-${unit}-limit`]: String(limit),
    [`anthropic-ratelimit-${unit}-remaining`]: String(remaining),
    [`anthropic-ratelimit-${unit}-reset`]: reset,
  };
}
