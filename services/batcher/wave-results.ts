import type { ProviderResult } from '../../libs/batch/provider/api.ts';
import { isCacheAtStake, type Lesson, liveCost, reuseOf } from '../../libs/batch/provider/economy.ts';
import { priceFactor } from '../../libs/batch/provider/offer.ts';
import { resultOf } from '../../libs/batch/result-of.ts';
import type { Attempted } from '../../libs/dispatch/types.ts';
import { cost } from '../../libs/pricing/cost.ts';
import { modelTerms } from '../../libs/pricing/terms.ts';
import type { Nanos, Usage } from '../../libs/pricing/types.ts';
import { openExchange } from '../../libs/protocol/exchange.ts';
import type { Parts } from './sender.ts';
import type { WaveRecord } from './wave-record.ts';

const TOKEN_KINDS = ['input', 'cacheRead', 'cacheWrite', 'cacheWriteLong', 'output'] as const;

/** One reading of a wave's results. It sums all of them, also those that an earlier reading has journalled. */
export class WaveResults {
  nanos: Nanos = 0;
  readonly usage: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, estimated: false };
  readonly lesson: Lesson = { lines: 0, nanos: 0, liveNanos: 0 };
  readonly #parts: Parts;
  readonly #wave: WaveRecord;
  readonly #unread: Map<number, number>;
  readonly #prefixes = new Set<string>();

  constructor(parts: Parts, wave: WaveRecord) {
    this.#parts = parts;
    this.#wave = wave;
    this.#unread = new Map(wave.lines);
  }

  async take(results: readonly ProviderResult[]): Promise<void> {
    const { lines } = this.#parts;
    const responses = new Map(
      results.map(({ customId, response }) => [Number(customId.slice(this.#wave.id.length + 1)), response]),
    );
    for (const group of lines.groups([...responses.keys()].filter((line) => this.#unread.has(line)))) {
      const inputs = await lines.load(group);
      for (const [at, line] of group.entries()) {
        const response = responses.get(line);
        if (response) this.#read(line, inputs[at] as Buffer, response);
        this.#unread.delete(line);
      }
    }
  }

  /** The answer is read as a live one is: checked, translated and counted. */
  #read(line: number, input: Buffer, { status, body }: NonNullable<ProviderResult['response']>): void {
    const { host, lines, log, yard, finish } = this.#parts;
    const { route, rules, sentAt = Date.now() } = this.#wave;
    const parsed = lines.parse(input);
    const job = { ...lines.job(line, parsed, yard.config), startedAt: sentAt };
    const { dialect, model, sampling, maxOutputTokens } = route;
    const exchange = openExchange(job.request, { dialect, model, sampling, maxOutputTokens });
    const reader = exchange.read(status, { 'content-type': 'application/json' });
    reader.push(Buffer.from(body));
    const bytes = reader.end();
    const usage = reader.usage();
    const { price } = modelTerms(job.config, route.provider, model);
    const nanos = price && usage && Math.ceil(cost(price, usage) * priceFactor(job.config, route.provider));
    this.nanos += nanos ?? 0;
    for (const kind of TOKEN_KINDS) this.usage[kind] += usage?.[kind] ?? 0;

    const reuse = reuseOf(job.request, lines.index.sharedTokens[line] as number, dialect);
    if (price && usage && isCacheAtStake(reuse)) {
      this.lesson.lines++;
      this.lesson.nanos += nanos ?? 0;
      this.lesson.liveNanos += liveCost(price, usage, reuse, !this.#prefixes.has(reuse.hash));
      this.#prefixes.add(reuse.hash);
    }
    if (log.has(line)) return;

    const setback = reader.failure;
    const plan = {
      ...rules[this.#unread.get(line) as number],
      routes: [route],
      removed: [],
      localWaitMs: 0,
      labels: lines.knownOf(line).labels,
    };
    const head = { status, contentType: reader.contentType, dropped: exchange.dropped };
    const record = { route: route.id, result: setback?.kind ?? 'answered', waited_ms: 0, took_ms: Date.now() - sentAt };
    const attempted: Attempted = {
      record,
      lane: route.provider,
      opening: setback ? undefined : { plan, route, head },
      bytes,
      setback,
      usage,
      nanos,
    };
    const outcome = { plan, attempts: [attempted], opening: attempted.opening, bytes, setback };
    host.dispatcher().record(job, outcome);
    // Any other failure gets a live try, with the plan's fallbacks.
    if (setback && setback.kind !== 'rejected') lines.owe(line, nanos);
    else finish(line, yard.trackFor(route, false), resultOf(parsed.customId, job, outcome));
  }
}
