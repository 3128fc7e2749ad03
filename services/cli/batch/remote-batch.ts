import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { ANY_ENDPOINT } from '../../../libs/batch/line.ts';
import { readJson } from '../../../libs/batch/stored.ts';
import type { Fault, Reason } from '../../../libs/batch/types.ts';
import type { Progress } from '../../../libs/batch/views.ts';
import { writeWhole } from '../../../libs/common/write-whole.ts';
import { ApiError, type Gateway, Unreachable } from './gateway.ts';
import { ProgressBar } from './progress-bar.ts';

const POLL_MS = 250;
const OUTAGE_MS = 120_000;

interface BatchObject {
  id: string;
  input_file_id: string;
  expires_at: number;
  output_file_id: string | null;
  error_file_id: string | null;
  errors: { data: Fault[] } | null;
  metadata: Record<string, string> | null;
  turnout: Progress;
}

/** Kept beside the output from before a batch is created until its results are in the output. */
interface Note {
  /** In the batch's metadata, by which it is found if its id never reached this file. */
  token: string;
  /** Stands for the input and the options. */
  intent: string;
  /** What the interrupted runs before it spent of `--max-usd`. */
  spentUsd: number;
  id?: string;
}

function ifGone(error: unknown): undefined {
  if (error instanceof ApiError && [404, 409].includes(error.status)) return undefined;
  throw error;
}

/** Neither passes by waiting, so the run ends with what it has. */
const isDeadEnd = ({ code, message }: Reason): boolean =>
  code === 'mostly_failing' || (code === 'budget_exceeded' && message.includes('max_usd'));

/** The gateway's batch for one output file. */
export class RemoteBatch {
  readonly intent: string;
  /** Why it was given up. */
  deadEnd: Reason | undefined;
  readonly #gateway: Gateway;
  readonly #notePath: string;
  readonly #spentBefore: number;
  #batch: BatchObject;

  private constructor(gateway: Gateway, notePath: string, { intent, spentUsd }: Note, batch: BatchObject) {
    this.#gateway = gateway;
    this.#notePath = notePath;
    this.intent = intent;
    this.#spentBefore = spentUsd;
    this.#batch = batch;
  }

  static async create(
    gateway: Gateway,
    notePath: string,
    purpose: Pick<Note, 'intent' | 'spentUsd'>,
    fileId: string,
    headers: object,
  ): Promise<RemoteBatch> {
    const note: Note = { token: randomUUID(), ...purpose };
    await writeWhole(notePath, JSON.stringify(note));
    const body = JSON.stringify({ input_file_id: fileId, endpoint: ANY_ENDPOINT, metadata: { run: note.token } });
    const batch = await gateway.call<BatchObject>('POST', '/batches', body, headers);
    await writeWhole(notePath, JSON.stringify({ ...note, id: batch.id }));
    return new RemoteBatch(gateway, notePath, note, batch);
  }

  /** The batch of a run that was interrupted. */
  static async find(gateway: Gateway, notePath: string): Promise<RemoteBatch | undefined> {
    const note = await readJson<Note>(notePath);
    if (!note) return undefined;
    if (!note.id) {
      const { data } = await gateway.call<{ data: BatchObject[] }>('GET', '/batches?limit=100');
      const batch = data.find(({ metadata }) => metadata?.run === note.token);
      return batch && new RemoteBatch(gateway, notePath, note, batch);
    }
    const batch = await gateway.call<BatchObject>('GET', `/batches/${note.id}`).catch(ifGone);
    if (batch) return new RemoteBatch(gateway, notePath, note, batch);
    throw new Error(
      `An earlier run began ${note.id} with another gateway or key. Use those, or delete ${notePath} to send its lines again.`,
    );
  }

  get id(): string {
    return this.#batch.id;
  }

  get status(): Progress['status'] {
    return this.#batch.turnout.status;
  }

  get isOverdue(): boolean {
    return this.#batch.expires_at * 1000 <= Date.now();
  }

  /** What it and the interrupted runs before it have cost, if it had a limit. */
  get spentOfLimit(): number {
    const { max_usd, cost_usd } = this.#batch.turnout;
    return max_usd === null ? 0 : this.#spentBefore + cost_usd;
  }

  get faults(): Fault[] | undefined {
    return this.#batch.errors?.data;
  }

  async order(order: 'cancel' | 'pause' | 'resume'): Promise<void> {
    this.#batch =
      (await this.#gateway.call<BatchObject>('POST', `/batches/${this.id}/${order}`).catch(ifGone)) ?? this.#batch;
  }

  /** Shows its progress until it ends or the signal aborts. A gateway's restart is waited out. */
  async follow(signal: AbortSignal): Promise<void> {
    const bar = new ProgressBar();
    try {
      for (let heardAt = Date.now(); !['completed', 'failed', 'expired', 'cancelled'].includes(this.status); ) {
        await delay(POLL_MS, undefined, { signal });
        try {
          await this.#look(bar);
          heardAt = Date.now();
        } catch (error) {
          if (!(error instanceof Unreachable) || Date.now() - heardAt > OUTAGE_MS) throw error;
        }
      }
    } finally {
      bar.clear();
    }
  }

  async *results(): AsyncGenerator<Buffer> {
    for (const id of [this.#batch.output_file_id, this.#batch.error_file_id]) {
      if (id) yield* await this.#gateway.stream('GET', `/files/${id}/content`);
    }
  }

  /** Once the results are safe in the output, the gateway need keep nothing. */
  async forget(): Promise<void> {
    await rm(this.#notePath, { force: true });
    const { input_file_id, output_file_id, error_file_id } = this.#batch;
    for (const id of [input_file_id, output_file_id, error_file_id]) {
      if (id) await this.#gateway.call('DELETE', `/files/${id}`).catch(ifGone);
    }
  }

  async #look(bar: ProgressBar): Promise<void> {
    this.#batch = await this.#gateway.call<BatchObject>('GET', `/batches/${this.id}`);
    const { paused } = this.#batch.turnout;
    if (!paused || !isDeadEnd(paused)) return bar.show(this.#batch.turnout);
    this.deadEnd = paused;
    await this.order('cancel');
  }
}
