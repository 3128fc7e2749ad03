import { type Delivery, deliver } from './deliver.ts';
import type { Exchange } from './exchange.ts';
import { type LimitHeaders, type LimitOptions, Limits } from './limits.ts';
import { Refusal } from './refusal.ts';
import type { Tokens } from './script.ts';
import { Upstream, type UpstreamOptions } from './upstream.ts';

/** Dollars per million tokens. */
const PRICES: Tokens = { input: 2, cacheRead: 0.2, cacheWrite: 2.5, cacheWriteLong: 4, output: 10 };

export interface PaidOptions extends UpstreamOptions {
  /** The only models served. Default: any name. */
  models?: string[];
  /** Dollars per million tokens. Default: input 2, cache read 0.2, write 2.5, long write 4, output 10. */
  prices?: Partial<Tokens>;
  limits?: LimitOptions;
  /** Default: 200,000 tokens. */
  context?: number;
  /** A larger output allowance is refused. Default: 128,000 tokens. */
  maxOutput?: number;
  /** A shorter prefix is not cached. Default: 1,024 tokens. */
  minCacheTokens?: number;
}

/** A provider: it keeps a bill and enforces limits. */
export abstract class PaidUpstream<Options extends PaidOptions> extends Upstream {
  /** `cacheWrites` counts the calls that paid for one. */
  readonly bill = { dollars: 0, calls: 0, cacheWrites: 0, tokens: zeroTokens() };
  readonly limits: Limits;
  protected readonly options: Options & Required<Pick<PaidOptions, 'context' | 'maxOutput' | 'minCacheTokens'>>;
  readonly #prices: Tokens;
  #skippedMs = 0;

  constructor(options: Options, limitHeaders: LimitHeaders) {
    super(options);
    this.options = { context: 200_000, maxOutput: 128_000, minCacheTokens: 1024, ...options };
    this.limits = new Limits(options.limits ?? {}, limitHeaders);
    this.#prices = { ...PRICES, ...options.prices };
  }

  /** Ages the prompt cache without waiting. */
  ageCache(ms: number): void {
    this.#skippedMs += ms;
  }

  protected readonly cacheClock = (): number => performance.now() + this.#skippedMs;

  protected requireModel(model: string): void {
    if (this.options.models?.includes(model) !== false) return;
    throw new Refusal(404, `The model ${model} does not exist.`, { code: 'model_not_found' });
  }

  protected async deliverAndBill(exchange: Exchange, delivery: Delivery): Promise<void> {
    try {
      await deliver(exchange, delivery);
    } finally {
      this.#charge(exchange);
    }
  }

  /** A call is free only if the provider itself failed before it began to answer. */
  #charge({ call }: Exchange): void {
    if (!call.usage || (call.status === undefined && !call.aborted)) return;
    for (const kind of Object.keys(PRICES) as (keyof Tokens)[]) {
      this.bill.tokens[kind] += call.usage[kind];
      call.dollars += (call.usage[kind] * this.#prices[kind]) / 1e6;
    }
    this.bill.dollars += call.dollars;
    this.bill.calls++;
    if (call.usage.cacheWrite + call.usage.cacheWriteLong > 0) this.bill.cacheWrites++;
  }
}

function zeroTokens(): Tokens {
  return { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
}
