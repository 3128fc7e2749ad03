import { excerpt } from '../classify/excerpt.ts';
import { packagePath } from '../common/package-path.ts';
import { Thread } from '../common/thread.ts';
import type { Settings } from '../config/settings.ts';
import { bayesScorer, verdict } from '../routing/tiers/bayes.ts';
import { tiersOf } from '../routing/tiers/router.ts';
import type { TierConfig } from '../routing/tiers/spec.ts';
import type { Report } from '../setup/report.ts';
import type { Scorer } from './embedding-scorer.ts';
import type { WorkerApi } from './worker.ts';

const RETRY_MS = 30_000;

/** The cascade's local layer, for one configuration. It loads nothing until it is needed. */
export class TierClassifier {
  readonly config: TierConfig;
  readonly #settings: Settings;
  readonly #report: Report;
  #thread: Thread<WorkerApi> | undefined;
  #scorer: Promise<Scorer> | undefined;
  #retryAt = Infinity;

  constructor(config: TierConfig, settings: Settings, report: Report) {
    this.config = config;
    this.#settings = settings;
    this.#report = report;
  }

  /** A tier, or null to abstain. Rejects if the model cannot be used. */
  async classify(task: string): Promise<string | null> {
    const text = excerpt(task);
    if (text === '') return null;
    const scorer = await this.load();
    return verdict(await scorer(text), this.config.spec.classifier.min_margin);
  }

  load(): Promise<Scorer> {
    if (!this.#scorer || Date.now() > this.#retryAt) {
      this.#retryAt = Infinity;
      this.#scorer = this.#build().catch((error) => {
        this.#retryAt = Date.now() + RETRY_MS;
        throw error;
      });
    }
    return this.#scorer;
  }

  async close(): Promise<void> {
    await this.#scorer?.catch(() => {});
    await this.#thread?.close();
  }

  async #build(): Promise<Scorer> {
    const { spec, bayes, examples } = this.config;
    if (spec.classifier.kind === 'bayes') {
      const score = bayes && bayesScorer(bayes);
      return async (task) => score?.(task) ?? [];
    }
    const { ensureEmbeddingModel } = await import('../setup/embedding-model.ts');
    const modelDir = await ensureEmbeddingModel(this.#settings, this.#report);
    this.#thread ??= new Thread(packagePath('dist', 'libs', 'cascade', 'worker.js'), undefined, () => {
      this.#thread = undefined;
      this.#retryAt = Date.now() + RETRY_MS;
    });
    const thread = this.#thread;
    const tiers = tiersOf(spec).map(({ name }) => name);
    await thread.call(
      'build',
      modelDir,
      this.#settings.cacheDir,
      { tiers, minMargin: spec.classifier.min_margin },
      examples,
    );
    return (task) => thread.call('score', task);
  }
}
