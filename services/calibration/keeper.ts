import { cellsOf } from '../../libs/calibration/cells.ts';
import { SEEDED_FILE } from '../../libs/calibration/forget.ts';
import { type Outcome, outcomesOf } from '../../libs/calibration/outcomes.ts';
import { DAY_MS, keptReports, surplusSamples } from '../../libs/calibration/retention.ts';
import {
  calibrates,
  MAX_ATTEMPTS,
  type Report,
  type Sample,
  SEED_CLIENT,
  winnerOf,
} from '../../libs/calibration/sample.ts';
import { seedSamples } from '../../libs/calibration/seeds.ts';
import { readStored, SampleStore, writeStored } from '../../libs/calibration/store.ts';
import { type Curve, readSummary, type Status, SUMMARY_FILE, type Summary } from '../../libs/calibration/summary.ts';
import { countTraffic, type Traffic } from '../../libs/calibration/traffic.ts';
import type { Config } from '../../libs/config/config.ts';
import { Feedback } from '../../libs/fleet/feedback.ts';
import type { Host } from '../../libs/host/host.ts';
import { findLocalModel } from '../../libs/routing/local-models.ts';

const REPORTS_FILE = 'reports.json';
/** A client that reports on its answers gets this long to do so, before a judge is paid. */
const REPORT_WAIT_MS = 600_000;

/** The calibration folder, as the process on duty keeps it. */
export class Keeper {
  readonly store: SampleStore;
  outcomes: readonly Outcome[] = [];
  summary: Summary;
  /** The id of the sample that is being compared. */
  inHand: string | undefined;
  readonly #host: Host;
  readonly #feedback: Feedback;
  #reports: Map<string, Report>;
  #traffic: Traffic[];
  #counted = -1;
  #written = '';

  static async open(host: Host): Promise<Keeper> {
    const { dataDir } = host.settings;
    const stored = await readStored<{ reports: Report[] }>(dataDir, REPORTS_FILE);
    const keeper = new Keeper(host, stored?.reports ?? [], await readSummary(dataDir));
    await keeper.store.sync();
    keeper.outcomes = outcomesOf(keeper.store.samples, keeper.#reports);
    return keeper;
  }

  private constructor(host: Host, reports: Report[], summary: Summary) {
    this.#host = host;
    this.#feedback = new Feedback(host.fleet.link.store);
    this.#reports = new Map(reports.map((report) => [report.id, report]));
    this.#traffic = [...summary.traffic];
    this.summary = summary;
    this.store = new SampleStore(host.settings.dataDir);
  }

  /** Takes in new samples and reports, and deletes what is no longer to be kept. */
  async tidy(config: Config): Promise<void> {
    const { store } = this;
    const now = Date.now();
    await store.sync();
    await store.takeIncoming((sample) => countTraffic(this.#traffic, sample));
    await this.#feedback.collect((reports) => this.#keepReports(reports, config, now));
    await this.#seed(config, now);
    const isInvested = (sample: Sample): boolean =>
      sample.id === this.inHand ||
      this.#isSettled(sample) ||
      (sample.local !== undefined) === (sample.provider !== undefined);
    for (const sample of surplusSamples([...store.samples.values()], isInvested, config, now))
      await store.remove(sample);
    this.#traffic = this.#traffic.filter(({ since }) => now - since <= config.calibration.keep_days * DAY_MS);
  }

  /** The samples to compare: those that are begun, then the clients' from the oldest on, then the seeds. */
  queue(): Sample[] {
    const reporters = new Set([...this.#reports.values()].map(({ client }) => client));
    const awaitsReport = ({ served, client, time }: Sample): boolean =>
      served === 'local' && reporters.has(client) && Date.now() - time < REPORT_WAIT_MS;
    const rank = ({ local, provider, client }: Sample): number =>
      local && provider ? 0 : client === SEED_CLIENT ? 2 : 1;
    return [...this.store.samples.values()]
      .filter((sample) => !this.#isSettled(sample) && sample.attempts < MAX_ATTEMPTS && !awaitsReport(sample))
      .sort((a, b) => a.attempts - b.attempts || rank(a) - rank(b) || a.time - b.time);
  }

  async summarize(status: Status, curves: Curve[]): Promise<void> {
    const { samples, revision } = this.store;
    if (revision !== this.#counted) {
      const all = [...samples.values()];
      const open = all.filter((sample) => !this.#isSettled(sample));
      const failed = open.filter(({ attempts }) => attempts >= MAX_ATTEMPTS).length;
      const oldest = all.reduce((least, { time }) => Math.min(least, time), Infinity);
      this.outcomes = outcomesOf(samples, this.#reports);
      this.summary = {
        ...this.summary,
        samples: all.length,
        pending: open.length - failed,
        judged: all.length - open.length,
        failed,
        oldest: all.length > 0 ? new Date(oldest).toISOString() : undefined,
        cells: cellsOf(this.outcomes),
      };
      this.#counted = revision;
    }
    this.summary = { ...this.summary, status, curves, traffic: this.#traffic };
    const text = JSON.stringify(this.summary);
    if (text !== this.#written) await writeStored(this.#host.settings.dataDir, SUMMARY_FILE, this.summary);
    this.#written = text;
  }

  #isSettled(sample: Sample): boolean {
    return winnerOf(sample) !== undefined || this.#reports.get(sample.id)?.served === 'local';
  }

  /** A later report on a request replaces the earlier one. */
  async #keepReports(arrived: readonly Report[], config: Config, now: number): Promise<void> {
    for (const report of arrived) this.#reports.set(report.id, report);
    const reports = keptReports(this.#reports.values(), this.store.samples, config, now);
    if (arrived.length === 0 && reports.length === this.#reports.size) return;
    await writeStored(this.#host.settings.dataDir, REPORTS_FILE, { reports });
    this.#reports = new Map(reports.map((report) => [report.id, report]));
    this.store.revision++;
  }

  /** The first measurement of each profile's local model, once a node serves it. */
  async #seed(config: Config, now: number): Promise<void> {
    if (config.calibration.no_seed || !config.clients.some(calibrates)) return;
    const { dataDir } = this.#host.settings;
    const { census } = this.#host.fleet.link.presence;
    const { models = [] } = (await readStored<{ models: string[] }>(dataDir, SEEDED_FILE)) ?? {};
    for (const [name, { local_model }] of Object.entries(config.profiles)) {
      const model = findLocalModel(local_model, config, census);
      if (!model || model.starter || models.includes(model.id) || !census.lanes.has(`local/${model.id}`)) continue;
      for (const seed of await seedSamples(model.id, name, now)) {
        if (!this.store.samples.has(seed.id)) await this.store.put(seed);
      }
      models.push(model.id);
      await writeStored(dataDir, SEEDED_FILE, { models });
    }
  }
}
