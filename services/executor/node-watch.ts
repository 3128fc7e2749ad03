import { Roster } from '../../libs/common/roster.ts';
import type { Report } from '../../libs/fleet/messages.ts';
import type { OfferedModel } from '../../libs/llama/offer.ts';
import type { Failure, RequestFacts } from '../../libs/protocol/types.ts';
import { ModelWatch, type Watched } from '../../libs/scheduling/model-watch.ts';
import type { Call } from './call.ts';

const STALLED: Failure = {
  kind: 'unavailable',
  problem: { status: 504, code: 'node_stalled', message: 'The local server stopped making progress.' },
};

/** Watches the calls to this node's server, for what a probe cannot tell. */
export class NodeWatch {
  readonly #changed: () => void;
  readonly #models = new Map<string, ModelWatch>();
  readonly #calls = new Roster<string, { call: Call; watched: Watched }>();
  /** By the last probe, and the calls since. */
  readonly #loaded = new Set<string>();
  #offers: readonly OfferedModel[] = [];

  /** `changed` is called when the fleet should hear of this node again without delay. */
  constructor(changed: () => void) {
    this.#changed = changed;
  }

  isLoaded(model: string): boolean {
    return this.#loaded.has(model);
  }

  /** Takes in a new probe. */
  probed(models: readonly Pick<OfferedModel, 'id' | 'loaded'>[]): void {
    this.#loaded.clear();
    for (const { id } of models.filter(({ loaded }) => loaded)) {
      this.#loaded.add(id);
      this.#models.get(id)?.loaded(Date.now());
    }
  }

  describe(offers: readonly OfferedModel[]): OfferedModel[] {
    this.#offers = offers;
    return offers.map((offer) => this.#models.get(offer.id)?.describe(offer, Date.now()) ?? offer);
  }

  /** `streams` says that the server is asked for a stream whatever the client asked for. */
  sent(call: Call, facts: RequestFacts, streams: boolean): void {
    const { model, maxOutputTokens = facts.maxOutputTokens } = call.order.target;
    const watch = this.#of(call);
    const cold = !this.#loaded.has(model);
    if (cold && watch.loadingSince === undefined) {
      const kept = this.#offers.find(({ id }) => id === model)?.loadsBeside;
      for (const other of this.#loaded) if (!kept?.includes(other)) this.#loaded.delete(other);
    }
    // Ollama shows nothing of a tool call until it is whole.
    const silent = streams ? !facts.stream && facts.choices > 1 : !facts.stream || facts.hasTools;
    const outputTokens = facts.choices === 0 ? 0 : maxOutputTokens;
    const watched = { promptTokens: facts.promptTokens, outputTokens, silent, sentAt: Date.now(), cold };
    this.#calls.set(call.order.id, { call, watched });
    watch.sent(watched);
  }

  /** A call got some of a good answer. */
  heard(call: Call): void {
    const watched = this.#calls.get(call.order.id)?.watched;
    const watch = this.#of(call);
    const now = Date.now();
    if (watched) watched.firstByteAt ??= now;
    watch.heard(now);
    if (watch.loadingSince === undefined) return;
    watch.loaded(now);
    this.#loaded.add(call.order.target.model);
    this.#changed();
  }

  ended(call: Call, { usage, failure }: Report): void {
    const watched = this.#calls.get(call.order.id)?.watched;
    if (!watched) return;
    this.#calls.delete(call.order.id);
    this.#of(call).ended(watched, usage, Date.now());
    if (failure?.problem.code === 'node_full') {
      this.#of(call).overfull(Date.now());
      this.#changed();
    }
  }

  /** Ends the calls of each model that has hung, where another node can take them. Elsewhere only a timeout does. */
  rescue(leastMs: number, servedElsewhere: (model: string) => boolean): void {
    const now = Date.now();
    for (const { call } of this.#calls.values()) if (call.heldBack) this.#of(call).heard(now);
    for (const [model, watch] of this.#models) {
      const overdue = watch.judge(leastMs, now);
      if (overdue === 'none' || !servedElsewhere(model)) continue;
      for (const { call } of [...this.#calls.values()]) {
        if (call.order.target.model !== model || call.order.settled) continue;
        if (overdue === 'all' || !call.begun) call.cancel(STALLED);
      }
    }
  }

  #of({ order }: Call): ModelWatch {
    const watch = this.#models.get(order.target.model) ?? new ModelWatch();
    this.#models.set(order.target.model, watch);
    return watch;
  }
}
