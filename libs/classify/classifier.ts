import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { packagePath } from '../common/package-path.ts';
import { Thread } from '../common/thread.ts';
import { derivedFolder } from './derived-cache.ts';
import { excerpt } from './excerpt.ts';
import { type Classification, type ClassifierSettings, type Example, type Labels, UNKNOWN_LABELS } from './labels.ts';
import type { WorkerApi } from './worker.ts';

const MODEL = 'Xenova/all-MiniLM-L6-v2';
const FIRST_RETRY_MS = 2_000;
const LONGEST_RETRY_MS = 60_000;

export interface ClassifierOptions {
  modelDir: string;
  cacheDir: string;
}

export interface ClassifierStatus {
  model: string;
  examples: number;
  ready: boolean;
  error?: string;
}

/** Labels texts in a worker thread. No failure reaches a caller: its labels are `unknown`, and `status` says why. */
export class Classifier {
  readonly #options: ClassifierOptions;
  #thread: Thread<WorkerApi> | undefined;
  #wanted: { settings: ClassifierSettings; examples: readonly Example[] } | undefined;
  #builds: Promise<void> = Promise.resolve();
  /** The size of the index that serves, if one does. */
  #examples: number | undefined;
  #error: string | undefined;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #closed = false;

  constructor(options: ClassifierOptions, report: (line: string) => void = () => {}) {
    this.#options = options;
    if (!existsSync(derivedFolder(options.cacheDir)))
      report('Computing the word vectors for labels. This takes about 10 s, once.');
  }

  /** Resolves once the new index serves or has failed. Until then, and after a failure, the old one serves. */
  configure(settings: ClassifierSettings, examples: readonly Example[]): Promise<void> {
    if (!isDeepStrictEqual(this.#wanted, { settings, examples })) {
      this.#wanted = { settings, examples };
      this.#queueBuild();
    }
    return this.#builds;
  }

  async classify(texts: readonly string[]): Promise<Labels[]> {
    try {
      return await (await this.serving()).call('classify', texts.map(excerpt));
    } catch {
      return texts.map(() => UNKNOWN_LABELS);
    }
  }

  async inspect(text: string): Promise<Classification> {
    try {
      return await (await this.serving()).call('inspect', excerpt(text));
    } catch (error) {
      return { ...UNKNOWN_LABELS, neighbors: [], ms: 0, error: (error as Error).message };
    }
  }

  status(): ClassifierStatus {
    const status = { model: MODEL, examples: this.#examples ?? 0, ready: this.#examples !== undefined };
    return this.#error === undefined ? status : { ...status, error: this.#error };
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.#thread?.close();
  }

  /** The thread, once it has an index. */
  async serving(): Promise<Thread<WorkerApi>> {
    if (this.#examples === undefined) await this.#builds;
    if (this.#thread && this.#examples !== undefined) return this.#thread;
    throw new Error(this.#error ?? 'The classifier is not running.');
  }

  /** Builds run one at a time, and one that a newer configuration overtook while it waited is skipped. */
  #queueBuild(): void {
    const wanted = this.#wanted;
    this.#builds = this.#builds.then(async () => {
      if (this.#closed || !wanted || wanted !== this.#wanted) return;
      clearTimeout(this.#retry);
      try {
        this.#thread ??= this.#startThread();
        this.#examples = await this.#thread.call('build', wanted.settings, wanted.examples);
        this.#error = undefined;
        this.#retryMs = FIRST_RETRY_MS;
      } catch (error) {
        this.#fail(error as Error);
      }
    });
  }

  #startThread(): Thread<WorkerApi> {
    return new Thread(packagePath('dist', 'libs', 'classify', 'worker.js'), this.#options, (cause) => {
      this.#thread = undefined;
      this.#examples = undefined;
      this.#fail(cause);
    });
  }

  #fail(cause: Error): void {
    if (this.#closed) return;
    this.#error = `Cannot use the embedding model in ${this.#options.modelDir}: ${cause.message}`;
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#queueBuild(), this.#retryMs).unref();
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }
}
