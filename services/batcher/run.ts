import { open } from 'node:fs/promises';
import type { BatchFolder, Lease } from '../../libs/batch/folder.ts';
import { checkAnyLine } from '../../libs/batch/large-line.ts';
import { type LineIndex, loadIndex, saveIndex } from '../../libs/batch/line-index.ts';
import { ResultLog } from '../../libs/batch/result-log.ts';
import { fileLines, survey } from '../../libs/batch/survey.ts';
import type { Batch, Spec, State } from '../../libs/batch/types.ts';
import { sleep } from '../../libs/common/abortable.ts';
import type { Host } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';
import { diskTrouble } from './disk-trouble.ts';
import { Lines } from './lines.ts';
import { writeResultFiles } from './result-files.ts';
import type { Parts } from './sender.ts';
import { Work } from './work.ts';

const BEAT_MS = 250;
const RETRY_DISK_MS = 1000;
/** How long running calls get to finish when a batch is cancelled or expires. They are paid for already. */
const LAST_CALLS_MS = 5000;

type Rest = 'cancelled' | 'expired';

/** One batch, from the moment that this process takes its lease until it ends or the process lets it go. */
export class Run {
  readonly spec: Spec;
  state: State;
  readonly #host: Host;
  readonly #memory: Parts['memory'];
  readonly #folder: BatchFolder;
  readonly #lease: Lease;
  readonly #leaving = new AbortController();
  readonly #warn: (error: unknown) => void;
  #work: Work | undefined;
  #written = '';
  #paused = false;
  #graceMs = 0;
  #woken = false;
  #wake = (): void => undefined;

  constructor(host: Host, memory: Parts['memory'], folder: BatchFolder, lease: Lease, { spec, state }: Batch) {
    this.spec = spec;
    this.state = state;
    this.#host = host;
    this.#memory = memory;
    this.#folder = folder;
    this.#lease = lease;
    this.#warn = warner(host.log.child({ batch: spec.id }), 'a batch is waiting for the data folder');
  }

  /** Resolves to whether the batch has ended. */
  async run(): Promise<boolean> {
    try {
      const index = (await loadIndex(this.#folder.index)) ?? (await this.#survey());
      if (index) await this.#runLines(index);
      return true;
    } catch (error) {
      if (this.#leaving.signal.aborted) return false;
      throw error;
    }
  }

  wake(): void {
    this.#woken = true;
    this.#wake();
  }

  /** The fleet or its configuration has changed. */
  retryNow(): void {
    this.#work?.retryNow();
  }

  /** Running calls get `graceMs`, and the next holder of the lease goes on from there. */
  leave(graceMs: number): void {
    this.#graceMs = graceMs;
    this.#leaving.abort();
    this.wake();
  }

  async #survey(): Promise<LineIndex | undefined> {
    const lines = fileLines(this.#folder.input, this.#leaving.signal);
    const found = await survey(lines, ({ bytes }) => checkAnyLine(bytes, this.spec));
    if (found.faults) {
      await this.#insist(() => this.#write({ stage: 'failed', faults: found.faults, endedAt: Date.now() }));
      return undefined;
    }
    await this.#insist(() => saveIndex(this.#folder.index, found.index));
    return found.index;
  }

  async #runLines(index: LineIndex): Promise<void> {
    const input = await open(this.#folder.input);
    let log: ResultLog | undefined;
    try {
      const lines = new Lines(this.spec, index, input);
      log = await ResultLog.open(this.#folder, this.#lease.number, lines.count);
      const startedAt = this.state.startedAt ?? Date.now();
      this.state = { ...this.state, stage: 'in_progress', lines: lines.count, totals: log.totals, startedAt };
      await this.#end(lines, log, await this.#send(lines, log));
    } finally {
      await Promise.all([input.close(), log?.close()]);
    }
  }

  /** Resolves, with every result on disk, to what stopped the sending. */
  async #send(lines: Lines, log: ResultLog): Promise<Rest> {
    const holdsLease = (): Promise<boolean> => this.#folder.holds(this.#lease);
    const setting = { host: this.#host, memory: this.#memory, folder: this.#folder, holdsLease };
    const work = new Work({ ...setting, wake: () => this.wake() }, lines, log);
    this.#work = work;
    try {
      await work.begin();
      let rest: Rest | undefined;
      while (!rest && !work.done) rest = await this.#steer(work);
      const lastCallAt = Date.now() + LAST_CALLS_MS;
      work.waves.recall();
      for (;;) {
        work.sender.halt(Date.now() > lastCallAt);
        if (work.sender.flying === 0 && work.waves.idle && (await work.synced())) return rest ?? 'expired';
        await this.#beat(work);
      }
    } finally {
      const lastCallAt = Date.now() + this.#graceMs;
      for (work.sender.halt(); work.sender.flying > 0; await this.#nap()) work.sender.halt(Date.now() > lastCallAt);
      await work.close();
    }
  }

  async #steer(work: Work): Promise<Rest | undefined> {
    if (work.failing && !this.#paused) await this.#folder.order('pause', work.failing).catch(this.#warn);
    const { cancelledAt, paused } = await this.#folder.orders();
    if (cancelledAt !== undefined) return 'cancelled';
    if (Date.now() >= this.spec.expiresAt) return 'expired';
    if (this.#paused && !paused) work.resume();
    this.#paused = paused !== undefined;
    if (paused) work.sender.halt();
    else work.advance();
    await this.#beat(work);
    return undefined;
  }

  async #beat(work: Work): Promise<void> {
    await this.#write(work.report()).catch(this.#warn);
    await this.#nap();
    await this.#checkLease();
  }

  async #end(lines: Lines, log: ResultLog, rest: Rest): Promise<void> {
    const finalizingAt = this.state.finalizingAt ?? Date.now();
    await this.#insist(() => this.#write({ stage: 'finalizing', finalizingAt, waiting: [], atProvider: 0 }));
    await this.#insist(() => writeResultFiles({ lines, log, rest }, this.#folder, this.#host.settings.dataDir));
    const unfinished = lines.count - log.totals.succeeded - log.totals.failed;
    const cancelled = (await this.#folder.orders()).cancelledAt !== undefined;
    const stage = unfinished > 0 ? rest : cancelled ? 'cancelled' : 'completed';
    await this.#insist(() =>
      this.#write({ stage, totals: { ...log.totals, [rest]: unfinished }, endedAt: Date.now() }),
    );
  }

  /** Repeats a step until the disk takes it, and meanwhile says why the batch stands still. */
  async #insist(step: () => Promise<void>): Promise<void> {
    for (;;) {
      await this.#checkLease();
      try {
        return await step();
      } catch (error) {
        this.#warn(error);
        await this.#write({ stalled: diskTrouble(error) }).catch(this.#warn);
        await sleep(RETRY_DISK_MS, this.#leaving.signal);
      }
    }
  }

  async #write(change: Partial<State>): Promise<void> {
    const state = { ...this.state, stalled: undefined, ...change };
    const json = JSON.stringify(state);
    if (json !== this.#written) await this.#folder.writeState(state);
    this.state = state;
    this.#written = json;
  }

  async #checkLease(): Promise<void> {
    if (!(await this.#folder.holds(this.#lease))) this.leave(0);
    this.#leaving.signal.throwIfAborted();
  }

  async #nap(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, this.#woken ? 0 : BEAT_MS);
    });
    clearTimeout(timer);
    this.#woken = false;
  }
}
