import { rm } from 'node:fs/promises';
import { groupBy, type Outcome } from '../../libs/calibration/outcomes.ts';
import { calibrationPath } from '../../libs/calibration/sample.ts';
import { publishScorer, scorerFile } from '../../libs/calibration/scorer-file.ts';
import { listStored } from '../../libs/calibration/store.ts';
import type { Curve } from '../../libs/calibration/summary.ts';
import { contentKey } from '../../libs/classify/derived-cache.ts';
import { offThread } from '../../libs/common/off-thread.ts';
import { LEAST_OUTCOMES } from '../../libs/outcomes/scorer.ts';

const MAX_OUTCOMES = 5000;
/** After a fit, the next waits this many times as long, so that learning takes little of a core. */
const REST_FACTOR = 10;

/** Keeps each local model's scorer in step with its outcomes. */
export class Learner {
  readonly #dataDir: string;
  readonly #fitted = new Map<string, { key: string; curve: Curve }>();
  #seen: readonly Outcome[] | undefined;
  #restUntil = 0;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  get curves(): Curve[] {
    return [...this.#fitted.values()].map(({ curve }) => curve);
  }

  /** `outcomes` come newest first. */
  async learn(outcomes: readonly Outcome[]): Promise<void> {
    if (outcomes === this.#seen || Date.now() < this.#restUntil) return;
    const startCpu = process.cpuUsage();
    const startedAt = Date.now();
    const withText = outcomes.filter(({ sample }) => sample);
    const models = [...groupBy(withText, ({ local_model }) => local_model)].filter(
      ([, some]) => some.length >= LEAST_OUTCOMES,
    );
    for (const [model, some] of models) await this.#fit(model, some.slice(0, MAX_OUTCOMES));

    const wanted = new Set(models.map(([model]) => scorerFile(model)));
    for (const model of this.#fitted.keys()) if (!wanted.has(scorerFile(model))) this.#fitted.delete(model);
    for (const name of await listStored(this.#dataDir, 'scorers')) {
      if (!wanted.has(name)) await rm(calibrationPath(this.#dataDir, 'scorers', name), { force: true });
    }
    this.#seen = outcomes;
    const workedMs = Math.min(Date.now() - startedAt, process.cpuUsage(startCpu).user / 1000);
    this.#restUntil = Date.now() + REST_FACTOR * workedMs;
  }

  async #fit(local_model: string, outcomes: readonly Outcome[]): Promise<void> {
    const key = contentKey(outcomes.map(({ id, local_ok }) => `${id} ${local_ok}`));
    if (this.#fitted.get(local_model)?.key === key) return;
    const rows = outcomes.map(({ sample, task, difficulty, local_ok }) => ({
      text: sample?.question ?? '',
      labels: { task, difficulty },
      local: local_ok,
      provider: 1,
    }));
    const points = await offThread(
      Infinity,
      'libs/calibration/scorer-file',
      publishScorer,
      this.#dataDir,
      local_model,
      rows,
    );
    this.#fitted.set(local_model, { key, curve: { local_model, outcomes: rows.length, points } });
  }
}
