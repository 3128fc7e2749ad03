import { FailureRate, LEAST_SAMPLE, mostlyFails } from '../../libs/batch/failure-rate.ts';
import type { BatchFolder } from '../../libs/batch/folder.ts';
import type { Result } from '../../libs/batch/result.ts';
import type { ResultLog } from '../../libs/batch/result-log.ts';
import { Spill } from '../../libs/batch/spill.ts';
import type { Reason, State } from '../../libs/batch/types.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Host } from '../../libs/host/host.ts';
import { diskTrouble } from './disk-trouble.ts';
import type { Lines } from './lines.ts';
import { finisher, type Parts, Sender } from './sender.ts';
import { Waves } from './waves.ts';
import { Yard } from './yard.ts';

const RETRY_SYNC_MS = 500;
/** Results share a sync, which costs more than a line does. */
const GATHER = { results: 64, ms: 20 };
const MAX_REASONS = 5;
/** Each time that someone resumes a failing batch, it takes this much more to stop it again. */
const DOUBT_FACTOR = 4;

export interface Setting {
  host: Host;
  memory: Parts['memory'];
  folder: BatchFolder;
  holdsLease(): Promise<boolean>;
  /** Something has happened that should not wait for the next beat. */
  wake(): void;
}

/** The sending of one batch's lines, by every means. */
export class Work {
  readonly sender: Sender;
  readonly waves: Waves;
  /** Set when most lines fail. Nothing more is sent until `resume`. */
  failing: Reason | undefined;
  readonly #setting: Setting;
  readonly #lines: Lines;
  readonly #log: ResultLog;
  readonly #yard: Yard;
  readonly #spill: Spill;
  readonly #syncs: Routine;
  #diskTrouble: Reason | undefined;
  #gathering: NodeJS.Timeout | undefined;
  #sample = LEAST_SAMPLE;
  #answeredLocally = 0;

  constructor(setting: Setting, lines: Lines, log: ResultLog) {
    const { host, memory } = setting;
    this.#setting = setting;
    this.#lines = lines;
    this.#log = log;
    this.#yard = new Yard(host, lines, log);
    this.#spill = new Spill(lines.spec.createdAt, lines.spec.expiresAt);
    this.#syncs = new Routine(
      RETRY_SYNC_MS,
      () => this.#sync(),
      (error) => {
        this.#diskTrouble = diskTrouble(error);
        this.sender.halt();
      },
    );
    const finish = finisher(lines, log, (result) => this.#finished(result));
    const parts: Parts = { host, lines, log, yard: this.#yard, memory, finish };
    this.sender = new Sender(parts, () => this.done && setting.wake());
    this.waves = new Waves(parts, { ...setting, synced: () => this.synced() });
    this.#yard.takesWaves = (route) => this.waves.takes(route);
  }

  get done(): boolean {
    const { succeeded, failed } = this.#log.totals;
    return succeeded + failed === this.#lines.count;
  }

  async begin(): Promise<void> {
    this.#yard.fill(await this.waves.recover());
  }

  /** Call it on a beat for as long as the batch should move. */
  advance(): void {
    if (this.failing || this.#diskTrouble) return;
    this.#spillExcess();
    this.waves.advance();
    this.sender.go();
  }

  retryNow(): void {
    this.#yard.releaseAll();
  }

  resume(): void {
    if (this.failing) this.#sample *= DOUBT_FACTOR;
    this.failing = undefined;
    for (const track of this.#yard.tracks()) track.failures = new FailureRate();
    this.retryNow();
  }

  /** Whether every result so far is on disk, after one more try. */
  async synced(): Promise<boolean> {
    await this.#syncs.run();
    return this.#diskTrouble === undefined;
  }

  report(): Pick<State, 'waiting' | 'stalled' | 'atProvider'> {
    const troubles = [...this.#yard.tracks().map((track) => this.#yard.troubleOf(track)), ...this.waves.troubles()];
    const reasons = new Map(troubles.flatMap((trouble) => (trouble ? [[trouble.message, trouble] as const] : [])));
    const waiting = [...reasons.values()].slice(0, MAX_REASONS);
    const stalled = this.#diskTrouble ?? (troubles.every(Boolean) ? waiting[0] : undefined);
    return { waiting, stalled, atProvider: this.waves.lines };
  }

  async close(): Promise<void> {
    await this.waves.stop();
    await this.#syncs.run();
    await this.#syncs.stop();
  }

  async #sync(): Promise<void> {
    if (this.#log.unsynced === 0) return;
    await this.#log.sync();
    this.#diskTrouble = undefined;
    this.sender.pump();
  }

  #syncSoon(): void {
    if (this.#log.unsynced >= GATHER.results) this.#syncs.run();
    this.#gathering ??= setTimeout(() => {
      this.#gathering = undefined;
      this.#syncs.run();
    }, GATHER.ms);
  }

  #finished({ verdict, route, error }: Result): void {
    this.#syncSoon();
    if (verdict === 'succeeded' && route?.startsWith('local/')) this.#answeredLocally++;
    if (verdict === 'succeeded' || this.failing) return;
    const counts = { lines: this.#lines.count, failed: this.#log.totals.failed, sample: this.#sample };
    if (!mostlyFails(this.#yard.tracks(), counts)) return;
    this.failing = { code: 'mostly_failing', message: `Most lines fail. The last: ${error?.message}`.slice(0, 600) };
    this.sender.halt();
    this.#setting.wake();
  }

  #spillExcess(): void {
    const yard = this.#yard;
    const { spec, spills } = this.#lines;
    const local = yard.tracks().filter(({ kind, route }) => kind === 'unserved' || (route && !route.provider));
    const left = local.reduce((sum, track) => sum + track.left, 0);
    const served = local.some((track) => yard.slots(track) > 0);
    let due = this.#spill.due({ now: Date.now(), answered: this.#answeredLocally, left, served });
    const budget = yard.config.clients.find(({ name }) => name === spec.client)?.budget;
    if (spec.maxUsd === undefined && !budget?.daily_usd && !budget?.monthly_usd) return;
    for (const track of local.filter(({ spillable }) => spillable)) {
      for (const line of track.takeLast(due)) {
        spills[line] = 1;
        yard.unsorted.push(line);
        due--;
      }
      if (due > 0) this.sender.spill(track, due);
    }
  }
}
