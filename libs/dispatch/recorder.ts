import { LRUCache } from 'lru-cache';
import { inStep } from '../common/steps.ts';
import { toUsd } from '../pricing/money.ts';
import { type Decision, decisionWriter } from '../records/decision-log.ts';
import type { LineWriter } from '../records/line-writer.ts';
import { warner } from '../telemetry/log.ts';
import type { Counter, Histogram, Metrics } from '../telemetry/metrics.ts';
import type { Means } from './attempt.ts';
import { decisionOf } from './decision.ts';
import type { Attempted, Job, Outcome } from './types.ts';

const TOKEN_KINDS = [
  ['input', 'input'],
  ['cacheRead', 'cache_read'],
  ['cacheWrite', 'cache_write'],
  ['cacheWriteLong', 'cache_write'],
  ['output', 'output'],
] as const;

/** Puts each outcome in the decision log and the metrics. */
export class Recorder {
  readonly #decisions: LineWriter<Decision>;
  readonly #warn: (error: unknown) => void;
  readonly #answered = new LRUCache<string, string>({ max: 20_000, ttl: 60_000 });
  readonly #requests: Counter<'class' | 'client' | 'protocol' | 'status'>;
  readonly #duration: Histogram<'class' | 'protocol'>;
  readonly #attempts: Counter<'lane' | 'result'>;
  readonly #wait: Histogram<'lane'>;
  readonly #took: Histogram<'lane'>;
  readonly #tokens: Counter<'lane' | 'kind'>;
  readonly #spend: Counter<'client' | 'lane'>;
  readonly #lookups: Counter<'client' | 'result'>;

  constructor({ fleet, ledger, places }: Means, dataDir: string, metrics: Metrics) {
    this.#warn = warner(fleet.link.log, 'cannot write the decision log');
    this.#decisions = decisionWriter(dataDir, this.#warn);
    this.#requests = metrics.counter('requests', 'Requests that reached routing.', [
      'class',
      'client',
      'protocol',
      'status',
    ]);
    this.#duration = metrics.seconds('request_duration', 'From arrival to the last byte.', ['class', 'protocol']);
    this.#attempts = metrics.counter('attempts', 'Tries at a route, by how they ended.', ['lane', 'result']);
    this.#wait = metrics.seconds('attempt_wait', 'Waiting for a slot and for a hold.', ['lane']);
    this.#took = metrics.seconds('answer_duration', 'From the call to the end of its answer.', ['lane']);
    this.#tokens = metrics.counter('tokens', 'Tokens used.', ['lane', 'kind']);
    this.#spend = metrics.counter('spend_usd', 'Provider spend, in US dollars.', ['client', 'lane']);
    this.#lookups = metrics.counter('answer_cache', 'Look-ups in the answer cache.', ['client', 'result']);
    metrics.gauge('held_usd', 'Money on hold for calls in flight.', [], () => [[{}, toUsd(ledger.heldNanos)]]);
    metrics.gauge('hold_waiting_requests', 'Requests waiting for a hold.', [], () => [[{}, ledger.waiting]]);
    metrics.gauge('lane_waiting_requests', 'Requests waiting for room in a lane.', ['lane'], () =>
      [...places.waiting()].map(({ lane, count }) => [{ lane }, count]),
    );
    metrics.gauge('lane_oldest_wait_seconds', 'How long the oldest of them has waited.', ['lane'], () =>
      [...places.waiting()].map(({ lane, oldestMs }) => [{ lane }, oldestMs / 1000]),
    );
  }

  /** The answer leaves first. */
  record(job: Job, outcome: Outcome): void {
    const now = Date.now();
    inStep()
      .then(() => this.#write(job, outcome, now))
      .catch(this.#warn);
  }

  async close(): Promise<void> {
    await inStep();
    await this.#decisions.close();
  }

  #write(job: Job, outcome: Outcome, now: number): void {
    const decision = decisionOf(job, outcome, now);
    const { body, checksum, facts } = job.request;
    const sameRequest = `${job.client.name} ${body.length} ${checksum}`;
    decision.regenerates = this.#answered.get(sameRequest);
    if (!outcome.setback) this.#answered.set(sameRequest, decision.route);
    this.#decisions.append(decision);
    job.trace?.end(decision, outcome.setback);

    this.#requests.inc({
      class: job.class,
      client: job.client.name,
      protocol: facts.protocol,
      status: decision.status,
    });
    this.#duration.observe({ class: job.class, protocol: facts.protocol }, decision.latency_ms / 1000);
    if (outcome.cache) this.#lookups.inc({ client: job.client.name, result: outcome.cache });
    for (const attempted of outcome.attempts) this.#count(job, attempted);
  }

  #count(job: Job, { lane, record, usage, nanos }: Attempted): void {
    this.#attempts.inc({ lane, result: record.result });
    this.#wait.observe({ lane }, record.waited_ms / 1000);
    if (record.result === 'answered') this.#took.observe({ lane }, record.took_ms / 1000);
    if (nanos) this.#spend.inc({ client: job.client.name, lane }, toUsd(nanos));
    for (const [field, kind] of TOKEN_KINDS) if (usage?.[field]) this.#tokens.inc({ lane, kind }, usage[field]);
  }
}
