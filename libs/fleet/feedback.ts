import type { Report, Subject } from '../calibration/sample.ts';
import type { Script, Store } from './redis.ts';

const MAX_RECEIPTS_PER_CLIENT = 50_000;
const RECEIPTS_MS = 7 * 86_400_000;
const MAX_WAITING_REPORTS = 50_000;
const REPORTS_AT_ONCE = 5000;

/** Carries what clients say of their answers to the calibration worker. None of it holds text. */
export class Feedback {
  readonly #store: Store;
  readonly #remember: Script;

  constructor(store: Store) {
    this.#store = store;
    this.#remember = store.script('rememberNewest');
  }

  /** Notes an answer, so that its client can report on it. */
  expect(subject: Subject): void {
    const { keys } = this.#store;
    const args = [MAX_RECEIPTS_PER_CLIENT, RECEIPTS_MS, JSON.stringify(subject), subject.id];
    this.#remember([keys.receipts(subject.client), keys.receiptOrder(subject.client)], args).catch(() => undefined);
  }

  /** False if no such answer of this client's was noted. */
  async report(client: string, id: string, score: number): Promise<boolean> {
    const { redis, keys } = this.#store;
    const receipt = await redis.hget(keys.receipts(client), id);
    if (receipt === null) return false;
    const report: Report = { ...JSON.parse(receipt), score };
    if ((await redis.rpush(keys.reports, JSON.stringify(report))) > MAX_WAITING_REPORTS) await redis.lpop(keys.reports);
    return true;
  }

  /** Hands over the oldest reports, and lets go of them once `keep` has them safe. */
  async collect(keep: (reports: Report[]) => Promise<void>): Promise<void> {
    const { redis, keys } = this.#store;
    const reports = await redis.lrange(keys.reports, 0, REPORTS_AT_ONCE - 1);
    await keep(reports.map((report) => JSON.parse(report)));
    if (reports.length > 0) await redis.ltrim(keys.reports, reports.length, -1);
  }
}
