import { rm } from 'node:fs/promises';
import type { BatchFolder } from '../../libs/batch/folder.ts';
import { anthropicApi } from '../../libs/batch/provider/anthropic.ts';
import { type BatchApi, ifGone, type Standing } from '../../libs/batch/provider/api.ts';
import { openAiApi } from '../../libs/batch/provider/openai.ts';
import { CALL_MS, Refused, Relay, START_MS, UNSENT } from '../../libs/batch/provider/relay.ts';
import type { Reason } from '../../libs/batch/types.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { writeWhole } from '../../libs/common/write-whole.ts';
import type { Nanos, Usage } from '../../libs/pricing/types.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import type { Parts } from './sender.ts';
import type { WaveRecord } from './wave-record.ts';
import { WaveResults } from './wave-results.ts';

const POLL_MS = { least: 250, most: 60_000 };
/** How long after the batch's deadline a provider is still waited for. */
const LAST_WAIT_MS = 15 * 60_000;
const ERASE_TRIES = 10;

export interface Keeping {
  folder: BatchFolder;
  holdsLease(): Promise<boolean>;
  synced(): Promise<boolean>;
  wake(): void;
}

/** Whether a failed call to create a batch certainly made none. */
function madeNothing(error: unknown): boolean {
  if (error instanceof Refused) return error.status === 501 || (error.status < 500 && error.status !== 408);
  return error instanceof GatewayError && error.problem.code === UNSENT;
}

/** One of a provider's batches, from its draft until the provider has deleted it. Every step may be repeated. */
export class Wave {
  readonly record: WaveRecord;
  readonly api: BatchApi;
  trouble: Reason | undefined;
  /** Set once the provider has said that it will not run the wave. */
  refused: Standing['refused'];
  dueAt = 0;
  readonly #parts: Parts;
  readonly #keeping: Keeping;
  #cancelledAt: number | undefined;
  #eraseTries = 0;

  constructor(parts: Parts, keeping: Keeping, record: WaveRecord) {
    const { provider, dialect } = record.route;
    this.record = record;
    this.api = (dialect.kind === 'anthropic' ? anthropicApi : openAiApi)(new Relay(parts.host.fleet, provider), record);
    this.#parts = parts;
    this.#keeping = keeping;
  }

  /** Its lines are not to be sent in any other way. */
  get isOut(): boolean {
    return this.record.stage === 'submitting' || this.record.stage === 'submitted';
  }

  get cancelled(): boolean {
    return this.#cancelledAt !== undefined;
  }

  async save(change: Partial<WaveRecord> = {}): Promise<void> {
    if (!(await this.#keeping.holdsLease())) throw new Error('another batcher has taken the batch');
    await writeWhole(
      this.#path,
      JSON.stringify({ ...this.record, ...change, ...(change.stage === 'settled' && { lines: [] }) }),
      0o600,
    );
    Object.assign(this.record, change);
  }

  /** For a draft that was granted no money. */
  discard(): Promise<void> {
    this.record.stage = 'done';
    return rm(this.#path, { force: true });
  }

  async submit(texts: readonly string[]): Promise<void> {
    await this.#parts.host.dispatcher().reservations.keep(this.record, this.record.held);
    try {
      const remoteId = await this.api.submit(texts, () => this.save({ stage: 'submitting', sentAt: Date.now() }));
      // Known here even if the disk refuses it.
      await this.save(Object.assign(this.record, { stage: 'submitted', remoteId } as const));
    } catch (error) {
      if (madeNothing(error)) this.record.stage = 'drafting';
      throw error;
    }
  }

  /** Takes the wave as far as it can go just now. With `recall`, it is cancelled first. */
  async step(recall: boolean): Promise<void> {
    const { record } = this;
    this.trouble = undefined;
    try {
      if (record.stage === 'submitting') await this.#find();
      if (record.stage === 'submitted') await this.#follow(record.remoteId as string, recall);
      if (record.stage === 'drafting') await this.#settle(0);
      if (record.stage === 'settled') await this.#erase();
    } catch (error) {
      this.trouble = {
        code: 'provider_batch',
        message: `A batch at ${record.route.provider} is held up: ${causeOf(error)}.`,
      };
    }
    // Nobody can say what came of it, so it costs its hold.
    if (this.isOut && Date.now() > this.#parts.lines.spec.expiresAt + LAST_WAIT_MS) await this.#settle(record.held);
    const ageMs = Date.now() - (this.#cancelledAt ?? record.sentAt ?? 0);
    this.dueAt = Date.now() + Math.min(Math.max(ageMs / 10, POLL_MS.least), record.sentAt ? POLL_MS.most : 1000);
  }

  get #path(): string {
    return this.#keeping.folder.path(`wave.${this.record.number}`);
  }

  async #find(): Promise<void> {
    const callIsOver = Date.now() > (this.record.sentAt ?? 0) + START_MS + CALL_MS;
    const found = await this.api.find();
    if (typeof found === 'object') await this.save({ stage: 'submitted', remoteId: found.id });
    else if (found === 'none' && callIsOver) this.record.stage = 'drafting';
    else {
      const message = `It is not yet certain whether ${this.record.route.provider} took a batch, so its lines are not sent again.`;
      this.trouble = { code: 'submission_in_doubt', message };
    }
  }

  async #follow(id: string, recall: boolean): Promise<void> {
    const standing = await this.api.poll(id).catch(ifGone);
    if (!standing) return this.#settle(this.record.held);
    if (!standing.ended) {
      if (!recall || this.cancelled) return;
      // A refusal means that it has ended, or that an earlier holder of the lease cancelled it.
      await this.api.cancel(id).catch((error) => {
        if (!(error instanceof Refused && [400, 409].includes(error.status))) throw error;
      });
      this.#cancelledAt = Date.now();
      return;
    }
    const results = new WaveResults(this.#parts, this.record);
    for (const source of standing.sources) {
      for await (const group of this.api.results(source)) {
        await results.take(group);
        if (!(await this.#keeping.synced())) throw new Error('its results cannot be written');
      }
    }
    this.refused = standing.refused;
    this.record.lesson = results.lesson;
    await this.#settle(results.nanos, results.usage);
  }

  async #settle(nanos: Nanos, usage?: Usage): Promise<void> {
    const { host, lines } = this.#parts;
    const { id, marks } = lines.spec;
    const outcome = { nanos, usage, route: this.record.route.id, batch: id, tags: marks?.tags };
    if (!(await this.#keeping.holdsLease())) throw new Error('another batcher has taken the batch');
    await host.dispatcher().reservations.settle(this.record, outcome);
    await this.save({ stage: 'settled' });
  }

  async #erase(): Promise<void> {
    await this.api.erase(this.record.remoteId).catch((error) => {
      if (error instanceof Refused && this.record.remoteId === undefined) return;
      if (++this.#eraseTries < ERASE_TRIES) throw error;
      const { route, remoteId } = this.record;
      const facts = { provider: route.provider, remoteId, cause: causeOf(error) };
      this.#parts.host.log.error(facts, "cannot delete a provider's copy of a batch");
    });
    await this.save({ stage: 'done' });
  }
}
