import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Classifier } from '../../libs/classify/classifier.ts';
import { excerpt } from '../../libs/classify/excerpt.ts';
import type { Classification } from '../../libs/classify/labels.ts';
import { NodeModel } from '../../libs/classify/node-model.ts';
import { starterExamples } from '../../libs/classify/starter.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Config } from '../../libs/config/config.ts';
import { internalClient } from '../../libs/config/internal-clients.ts';
import { ownCall } from '../../libs/dispatch/own-call.ts';
import type { Host } from '../../libs/host/host.ts';
import { findLocalModel } from '../../libs/routing/local-models.ts';
import { causeOf, warner } from '../../libs/telemetry/log.ts';

const REVIEW_MS = 1000;
const RETRY_MS = 15_000;
/** Long enough for a swap, or for a model to load. */
const PATIENCE_MS = 30_000;
const INDEXING_MS = 300_000;
/** $0 keeps it local, whatever the model's name is. */
const CLIENT = internalClient('@classifier', 0);
const STOPPING = new GatewayError({ status: 503, code: 'shutting_down', message: 'Turnout is shutting down.' });

interface Built {
  id: number;
  model: NodeModel;
  source: Pick<Config, 'classifier' | 'examples'>;
  thread: unknown;
}

/** Labels from the embedding model that `classifier.model` names. Whenever it has none, the built-in model's serve. */
export class NodeLabels {
  readonly #host: Host;
  readonly #classifier: Classifier;
  readonly #routine: Routine;
  readonly #stopping = new AbortController();
  readonly #warn: (error: unknown) => void;
  #built: Built | undefined;
  #failure: string | undefined;
  #buildAfter = 0;
  #askAfter = 0;

  constructor(host: Host, classifier: Classifier) {
    this.#host = host;
    this.#classifier = classifier;
    this.#warn = warner(host.log, "cannot use the classifier's model, so labels come from the built-in one");
    this.#routine = new Routine(
      REVIEW_MS,
      () => this.#review(),
      (error) => this.#fail(error),
    );
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Why the named model gives no labels just now. */
  get fault(): string | undefined {
    const name = this.#named;
    if (name === undefined) return undefined;
    const cause = this.#served(name) ? this.#failure : 'no node serves it';
    return cause && `Labels come from the built-in model, not from ${name}: ${cause}`;
  }

  /** Undefined if the built-in model has to label these texts. */
  async classify(given: readonly string[]): Promise<{ model: string; found: Classification[] } | undefined> {
    const built = this.#built;
    if (!built || this.#named === undefined || !this.#served(built.model.name) || Date.now() < this.#askAfter)
      return undefined;
    const startMs = performance.now();
    try {
      const texts = given.map(excerpt);
      const thread = await this.#classifier.serving();
      const vectors = await built.model.embed(await thread.call('asked', texts));
      const found = await thread.call('classifyOnNode', built.id, texts, vectors);
      this.#failure = undefined;
      return { model: built.model.name, found: found.map((one) => ({ ...one, ms: performance.now() - startMs })) };
    } catch (error) {
      // A model that hangs must not hold up every request.
      if (performance.now() - startMs >= PATIENCE_MS) this.#askAfter = Date.now() + RETRY_MS;
      this.#fail(error);
      return undefined;
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort(STOPPING);
    await this.#routine.stop();
  }

  get #named(): string | undefined {
    return this.#host.fleet.link.config.current?.classifier.model;
  }

  #served(name: string): { id: string; loaded: boolean } | undefined {
    const { config, presence } = this.#host.fleet.link;
    const model = findLocalModel(name, config.required, presence.census);
    return model && presence.census.lanes.has(`local/${model.id}`) ? model : undefined;
  }

  #fail(error: unknown): void {
    if (this.#stopping.signal.aborted) return;
    this.#failure = causeOf(error);
    this.#warn(error);
  }

  /** The old index serves until the new one is whole. */
  async #review(): Promise<void> {
    const name = this.#named;
    if (name === undefined || !this.#served(name)) return;
    const { classifier, examples } = this.#host.fleet.link.config.required;
    const source = { classifier, examples };
    const thread = await this.#classifier.serving();
    const built = this.#built;
    if (built?.thread === thread && isDeepStrictEqual(built.source, source)) {
      // The same objects compare at once next time.
      built.source = source;
      return;
    }
    if (Date.now() < this.#buildAfter) return;
    this.#buildAfter = Date.now() + RETRY_MS;
    const model = new NodeModel(name, classifier.prefix, (...asked) => this.#ask(...asked));
    const sets = [examples, classifier.no_starter ? [] : await starterExamples()];
    const texts = await Promise.all(
      sets.map((set) =>
        thread.call(
          'asked',
          set.map(({ text }) => text),
        ),
      ),
    );
    const id = (built?.id ?? 0) + 1;
    await thread.call(
      'buildOnNode',
      id,
      classifier,
      examples,
      await model.embedExamples(texts, this.#host.settings.cacheDir),
    );
    this.#built = { id, model, source, thread };
    this.#failure = undefined;
    this.#buildAfter = 0;
  }

  async #ask(name: string, input: string[], urgent: boolean): Promise<string> {
    const model = this.#served(name);
    const { timeout_ms } = this.#host.fleet.link.config.required.classifier;
    const limitMs = model?.loaded ? timeout_ms * input.length : PATIENCE_MS;
    const { bytes, setback } = await ownCall(this.#host, {
      client: CLIENT,
      class: urgent ? 'live' : 'batch',
      protocol: 'embeddings',
      json: { model: `local/${model?.id ?? name}`, input },
      waitMs: urgent ? PATIENCE_MS : INDEXING_MS,
      runMs: urgent ? limitMs : INDEXING_MS,
      signal: this.#stopping.signal,
    });
    if (setback) throw new GatewayError(setback.problem);
    return String(bytes);
  }
}
