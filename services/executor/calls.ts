import { GatewayError, INTERNAL_PROBLEM } from '../../libs/common/gateway-error.ts';
import { InFlight } from '../../libs/common/in-flight.ts';
import type { Fleet } from '../../libs/fleet/fleet.ts';
import type { Release } from '../../libs/fleet/lane-worker.ts';
import type { Order, Report } from '../../libs/fleet/messages.ts';
import { isLarge, openLargeExchange, readLargeRequest } from '../../libs/large/requests.ts';
import { openExchange } from '../../libs/protocol/exchange.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import type { ClientRequest, Exchange, Failure, RequestFacts, Target } from '../../libs/protocol/types.ts';
import { lackOf } from '../../libs/routing/filters.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import type { Counter, Metrics } from '../../libs/telemetry/metrics.ts';
import { Call, type CallPlan } from './call.ts';
import type { NodeWatch } from './node-watch.ts';
import { type Entrant, SlotGate } from './slot-gate.ts';
import type { Sockets } from './sockets.ts';
import type { Upstream } from './upstream.ts';

const DEFAULT_PAUSE_MS = 1000;

const NO_SLOT: Failure = {
  kind: 'rate_limited',
  problem: { status: 429, code: 'node_busy', message: 'The node had no free slot.', retryAfterMs: 0 },
};

function unfit(route: string, reason: string): Failure {
  return {
    kind: 'unfit',
    problem: { status: 400, code: 'unsupported_request', message: `Cannot use ${route}: ${reason}.` },
  };
}

export interface Work {
  lane: string;
  upstream: Upstream | undefined;
  order: Order;
  request: ClientRequest | Buffer;
  release: Release;
}

type Running = Pick<Call, 'order' | 'cancel' | 'delivered' | 'modelLoaded'>;

const targetOf = ({ target }: Order, { assemble }: Upstream): Target => (assemble ? { assemble, ...target } : target);

/** The calls that this executor has in flight. */
export class Calls {
  /** The local models among them. */
  readonly modelsInUse = new Set<string>();
  readonly #fleet: Fleet;
  readonly #sockets: Sockets;
  readonly #watch: NodeWatch;
  readonly #running = new InFlight<Running>();
  readonly #gates = new Map<string, SlotGate>();
  readonly #perModel = new Map<string, number>();
  readonly #made: Counter<'lane' | 'result'>;

  constructor(fleet: Fleet, sockets: Sockets, watch: NodeWatch, metrics: Metrics) {
    this.#watch = watch;
    this.#fleet = fleet;
    this.#sockets = sockets;
    this.#made = metrics.counter('upstream_calls', 'Calls to upstreams, by how they ended.', ['lane', 'result']);
    const { link } = fleet;
    link.mailbox.on('cancel', ({ id }) => this.#running.get(id)?.cancel());
    link.mailbox.on('delivered', ({ id, bytes }) => this.#running.get(id)?.delivered(bytes));
    link.onLost((member) => {
      for (const call of [...this.#running.values()]) if (call.order.owner === member) call.cancel();
    });
  }

  run(work: Work): void {
    const { order, upstream } = work;
    // The pause may have begun while the job was waiting in its lane.
    if (!upstream || this.#fleet.health.pauseMs(order.route) > 0) {
      this.#decline(work);
      return;
    }
    this.#fleet.link.mailbox.send(order.owner, 'started', { id: order.id });
    this.#use(order, 1);
    if (isLarge(Buffer.isBuffer(work.request) ? work.request : work.request.body)) void this.#openLarge(work, upstream);
    else this.#open(work, upstream);
  }

  /** Tells the calls that were waiting for a model to load that it has. */
  loaded(): void {
    for (const call of this.#running.values()) {
      const { dialect, model } = call.order.target;
      if (dialect.kind === 'local' && this.#watch.isLoaded(model)) call.modelLoaded();
    }
  }

  drain(graceMs: number): Promise<void> {
    return this.#running.drain(graceMs, (call) => call.cancel());
  }

  #open(work: Work, upstream: Upstream): void {
    const { order, request: given } = work;
    try {
      const request = Buffer.isBuffer(given) ? readRequest(order.protocol, order.path, order.headers, given) : given;
      this.#call(work, upstream, request, openExchange(request, targetOf(order, upstream)));
    } catch (error) {
      this.#cannotCall(work, error);
    }
  }

  /** It can be cancelled while another thread writes its body. */
  async #openLarge(work: Work, upstream: Upstream): Promise<void> {
    const { order, request: given } = work;
    let cancelled = false;
    const cancel = (): void => {
      cancelled = true;
      this.#use(order, -1);
      this.#decline(work);
      this.#running.delete(order.id);
    };
    this.#running.add(order.id, { order, cancel, delivered() {}, modelLoaded() {} });
    try {
      const request = Buffer.isBuffer(given)
        ? await readLargeRequest(order.protocol, order.path, order.headers, given)
        : given;
      const exchange = await openLargeExchange(request, targetOf(order, upstream));
      if (!cancelled) this.#call(work, upstream, request, exchange);
    } catch (error) {
      if (!cancelled) this.#cannotCall(work, error);
    }
  }

  #decline({ order, release }: Work): void {
    release();
    this.#fleet.link.mailbox.send(order.owner, 'declined', { id: order.id });
  }

  #cannotCall(work: Work, error: unknown): void {
    const known = error instanceof GatewayError;
    if (!known) this.#fleet.link.log.error({ id: work.order.id, cause: causeOf(error) }, 'cannot make a call');
    this.#report(work, { failure: { kind: 'unfit', problem: known ? error.problem : INTERNAL_PROBLEM } });
  }

  #call(work: Work, upstream: Upstream, request: ClientRequest, exchange: Exchange): void {
    const { order } = work;
    const plan = { order, request, exchange, mailbox: this.#fleet.link.mailbox, alone: this.#running.size === 0 };
    if (order.target.dialect.kind === 'local') {
      this.#callLocal(work, upstream, plan);
      return;
    }
    const call = new Call({ ended: (report, bytes) => this.#report(work, report, bytes), ...plan });
    this.#running.add(order.id, call);
    this.#send(call, upstream);
  }

  #send(call: Call, { endpoint }: Upstream): void {
    const options = call.options(endpoint);
    if (options) this.#sockets.send(call, options, this.#running.size);
  }

  #callLocal(work: Work, upstream: Upstream, plan: Omit<CallPlan, 'ended'>): void {
    const gate = this.#gates.get(work.lane) ?? new SlotGate();
    this.#gates.set(work.lane, gate);
    const entrant: Entrant = {
      id: work.order.id,
      start: () => this.#sendLocal(call, upstream, plan.request.facts),
      giveUp: () => call.cancel(NO_SLOT),
    };
    const call: Call = new Call({
      heard: () => this.#watch.heard(call),
      ended: (report, bytes) => {
        this.#watch.ended(call, report);
        gate.leave(entrant);
        this.#report(work, report, bytes);
      },
      ...plan,
    });
    this.#running.add(work.order.id, call);
    gate.enter(entrant, upstream.slots);
  }

  #sendLocal(call: Call, upstream: Upstream, facts: RequestFacts): void {
    if (this.#watch.isLoaded(call.order.target.model)) call.modelLoaded();
    this.#watch.sent(call, facts, upstream.assemble === true);
    // llama-server drops the tools that a template lacks, and answers as if there had been none.
    if (upstream.inspect && (facts.hasTools || facts.hasImages)) {
      void upstream.inspect().then((takes) => {
        const lack = lackOf(takes, facts);
        if (lack) call.cancel(unfit(call.order.route, lack));
        else this.#send(call, upstream);
      });
    } else this.#send(call, upstream);
  }

  #report({ lane, order, release }: Work, report: Report, bytes?: Buffer): void {
    const { failure } = report;
    if (failure?.kind === 'rate_limited' && order.target.dialect.kind !== 'local') {
      this.#fleet.health.pause(order.route, failure.problem.retryAfterMs ?? DEFAULT_PAUSE_MS);
    }
    this.#made.inc({ lane, result: failure?.kind ?? 'answered' });
    this.#use(order, -1);
    release();
    this.#fleet.link.mailbox.send(order.owner, 'ended', { id: order.id, report }, bytes);
    this.#running.delete(order.id);
  }

  #use({ target }: Order, change: number): void {
    if (target.dialect.kind !== 'local') return;
    const count = (this.#perModel.get(target.model) ?? 0) + change;
    this.#perModel.set(target.model, count);
    if (count > 0) this.modelsInUse.add(target.model);
    else this.modelsInUse.delete(target.model);
  }
}
