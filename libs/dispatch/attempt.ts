import { sleep } from '../common/abortable.ts';
import { GatewayError } from '../common/gateway-error.ts';
import { laneOf } from '../fleet/advert.ts';
import type { Attempts, Ending } from '../fleet/attempts.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Hold, Ledger } from '../fleet/ledger.ts';
import type { Head, Order } from '../fleet/messages.ts';
import { type Plan, REQUEST_CLASSES, type Route } from '../routing/types.ts';
import { LONGEST_RETRY_MS } from './next-step.ts';
import { clientPause, providerPause } from './pauses.ts';
import { budgetSpent, charge, cutAllowance, type Quote, quote } from './quote.ts';
import { LOST, paused, slow, UNSENT } from './setbacks.ts';
import type { Attempted, Job, Opening, Setback, Sink } from './types.ts';
import type { Leave, Windows } from './windows.ts';

/** What an owner's attempts share. */
export interface Means {
  fleet: Fleet;
  attempts: Attempts;
  windows: Windows;
  ledger: Ledger;
}

export interface Turn {
  job: Job;
  plan: Plan;
  route: Route;
  /** Counts from 1 within the request. */
  number: number;
  hasNext: boolean;
  sink: Sink;
}

/** One try at one route: wait for a place, hold the money, send, settle. */
export class Attempt {
  readonly #means: Means;
  readonly #turn: Turn;
  readonly #id: string;
  readonly #lane: string;
  readonly #beganAt = Date.now();
  #startedAt: number | undefined;
  #leave: Leave | undefined;
  #paying: { quote: Quote; hold: Hold; cutToTokens?: number } | undefined;
  #opening: Opening | undefined;
  #tooSlow = false;

  constructor(means: Means, turn: Turn) {
    this.#means = means;
    this.#turn = turn;
    this.#id = `${turn.job.id}.${turn.number}`;
    this.#lane = laneOf(turn.route);
  }

  async run(): Promise<Attempted> {
    try {
      // Again afterwards, as a pause may have begun during the wait.
      const setback = this.#pause() ?? (await this.#prepare()) ?? this.#pause();
      return setback ? this.#conclude({ kind: 'unsent' }, setback) : this.#conclude(await this.#send());
    } catch (error) {
      const known = error instanceof GatewayError;
      const attempted = this.#conclude({ kind: 'unsent' }, known ? { kind: 'absent', problem: error.problem } : UNSENT);
      if (!known) throw error;
      return attempted;
    }
  }

  #pause(): Setback | undefined {
    const { config } = this.#means.fleet.link;
    return clientPause(config, this.#turn.job) ?? providerPause(config, this.#turn.route);
  }

  async #prepare(): Promise<Setback | undefined> {
    const { job, route } = this.#turn;
    const pauseMs = this.#means.fleet.health.pauseMs(route.id);
    if (pauseMs > Math.min(LONGEST_RETRY_MS, job.deadline - Date.now())) return paused(route, pauseMs);
    if (pauseMs > 0) await sleep(pauseMs, job.signal);

    const refused = await this.#enter();
    if (refused || route.provider === undefined) return refused;

    const quoted = quote(job, route.provider, route);
    // Waiting for money must not keep a place from a client that has some.
    const hold = await this.#means.ledger.hold(quoted.ask, job.signal, () => this.#giveUpPlace());
    if (hold.kind === 'spent') return { kind: 'spent', problem: budgetSpent(route, hold.meter) };
    this.#paying = { quote: quoted, hold, cutToTokens: cutAllowance(quoted, hold.nanos) };
    return this.#leave ? undefined : this.#enter();
  }

  async #enter(): Promise<Setback | undefined> {
    const { job, plan, route } = this.#turn;
    const claimant = { client: job.client.name, weight: job.client.weight, rank: REQUEST_CLASSES.indexOf(job.class) };
    const restartMs = this.#means.fleet.link.leaseMs * 2;
    const patienceMs = route.provider === undefined && plan.profile !== undefined ? plan.localWaitMs : restartMs;
    const entered = await this.#means.windows.enter(this.#lane, claimant, patienceMs, job.signal);
    if (typeof entered !== 'function') return entered;
    this.#leave = entered;
    return undefined;
  }

  #giveUpPlace(): void {
    this.#leave?.();
    this.#leave = undefined;
  }

  #order(): Order {
    const { job, route, hasNext } = this.#turn;
    const { path, headers, facts } = job.request;
    const { dialect, model, sampling } = route;
    const budgeted = this.#paying?.quote.budgeted;
    const maxOutputTokens = this.#paying?.cutToTokens ?? route.maxOutputTokens;
    return {
      id: this.#id,
      owner: this.#means.fleet.link.presence.id,
      class: job.class,
      route: route.id,
      target: { dialect, model, sampling, maxOutputTokens, budgeted, verify: hasNext && route.provider === undefined },
      protocol: facts.protocol,
      path,
      headers,
    };
  }

  #send(): Promise<Ending> {
    const { job, plan, route, hasNext, sink } = this.#turn;
    const { attempts } = this.#means;
    job.signal.throwIfAborted();
    const cancel = (): void => attempts.cancel(this.#id);
    const giveUp = (): void => {
      this.#tooSlow = true;
      cancel();
    };
    let patience: NodeJS.Timeout | undefined;
    job.signal.addEventListener('abort', cancel);
    return new Promise((resolve) => {
      attempts.start(this.#lane, this.#order(), job.request, Math.max(1, job.deadline - Date.now()), {
        started: () => {
          this.#startedAt = Date.now();
          job.onStart?.();
          if (hasNext && route.provider === undefined && !job.batch) patience = setTimeout(giveUp, plan.localWaitMs);
        },
        accepted: () => clearTimeout(patience),
        content: (bytes, head, delivered) => {
          clearTimeout(patience);
          if (this.#tooSlow) return;
          this.#opening ??= head && this.#open(head);
          if (this.#opening) sink(this.#opening, bytes, delivered);
        },
        ended: (ending) => {
          clearTimeout(patience);
          job.signal.removeEventListener('abort', cancel);
          resolve(ending);
        },
      });
    });
  }

  #open(head: Head): Opening {
    return { plan: this.#turn.plan, route: this.#turn.route, head, cutToTokens: this.#paying?.cutToTokens };
  }

  #setbackOf(ending: Ending, early?: Setback): Setback | undefined {
    const { job, plan, route } = this.#turn;
    if (this.#tooSlow) return slow(route, plan.localWaitMs);
    if (ending.kind === 'reported' && !ending.report.failure) return undefined;
    if (job.signal.aborted) return { kind: 'stopped', problem: (job.signal.reason as GatewayError).problem };
    if (ending.kind === 'reported') return ending.report.failure;
    return early ?? (ending.kind === 'lost' ? LOST : UNSENT);
  }

  #conclude(ending: Ending, early?: Setback): Attempted {
    this.#giveUpPlace();
    const route = this.#turn.route.id;
    const reported = ending.kind === 'reported' ? ending : undefined;
    const usage = reported?.report.usage;
    const nanos = this.#paying && charge(this.#paying.quote, this.#paying.hold.nanos, ending);
    this.#paying?.hold.settle({ nanos: nanos ?? 0, attempt: this.#id, route, usage });

    const setback = this.#setbackOf(ending, early);
    const head = setback ? undefined : reported?.report.head;
    const now = Date.now();
    const startedAt = this.#startedAt ?? now;
    return {
      record: {
        route,
        result: setback?.kind ?? 'answered',
        waited_ms: startedAt - this.#beganAt,
        took_ms: now - startedAt,
      },
      lane: this.#lane,
      opening: this.#opening ?? (head && this.#open(head)),
      bytes: reported?.bytes,
      setback,
      usage,
      nanos: this.#paying?.quote.priced && nanos,
      surcharged: this.#paying?.quote.surcharged,
    };
  }
}
