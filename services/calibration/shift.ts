import { type Sample, type StoredSample, winnerOf } from '../../libs/calibration/sample.ts';
import type { Status } from '../../libs/calibration/summary.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Duty } from '../../libs/fleet/duty.ts';
import type { Host } from '../../libs/host/host.ts';
import { causeOf, warner } from '../../libs/telemetry/log.ts';
import type { Counter } from '../../libs/telemetry/metrics.ts';
import { Comparer, mayLeave } from './comparer.ts';
import type { Keeper } from './keeper.ts';
import { Learner } from './learner.ts';

const PASS_MS = 1000;
const CALLED_OFF = new GatewayError({ status: 499, code: 'called_off', message: 'The comparison was called off.' });

/**
 * One process's turn as the fleet's calibration worker. It makes one call at a time, and each result is on disk before
 * the next, so whoever takes over pays for nothing that was finished.
 */
export class Shift {
  readonly keeper: Keeper;
  readonly #host: Host;
  readonly #duty: Duty;
  readonly #compared: Counter<'result'>;
  readonly #comparer: Comparer;
  readonly #learner: Learner;
  readonly #routines: Routine[];
  #status: Status = { time: new Date().toISOString(), state: 'idle' };
  #call: { sample: StoredSample; controller: AbortController } | undefined;
  #over = false;

  constructor(host: Host, duty: Duty, keeper: Keeper, compared: Counter<'result'>) {
    this.#host = host;
    this.#duty = duty;
    this.keeper = keeper;
    this.#compared = compared;
    this.#comparer = new Comparer(host);
    this.#learner = new Learner(host.settings.dataDir);
    const warn = warner(host.log, 'calibration has a fault');
    const fail = (error: unknown): void => {
      this.#enter('error', causeOf(error));
      warn(error);
    };
    this.#routines = [
      new Routine(PASS_MS, () => this.#compareAll(), fail),
      new Routine(PASS_MS, () => this.#learner.learn(keeper.outcomes), fail),
    ];
    host.fleet.link.config.on('change', this.#reconsider);
  }

  async keep(): Promise<void> {
    await this.keeper.tidy(this.#host.fleet.link.config.required);
    await this.keeper.summarize(this.#status, this.#learner.curves);
  }

  async end(): Promise<void> {
    this.#over = true;
    this.#host.fleet.link.config.off('change', this.#reconsider);
    this.#call?.controller.abort(CALLED_OFF);
    await Promise.all(this.#routines.map((routine) => routine.stop()));
  }

  /** A call may wait a long time for its slot, and must not go out on an old permission. */
  readonly #reconsider = (): void => {
    const config = this.#host.fleet.link.config.required;
    this.#comparer.wake();
    const call = this.#call;
    if (call && (!mayLeave(call.sample, config) || this.#comparer.obstacle(call.sample)))
      call.controller.abort(CALLED_OFF);
  };

  #enter(state: Status['state'], reason?: string): void {
    if (state === this.#status.state && reason === this.#status.reason) return;
    this.#status = { time: new Date().toISOString(), state, reason };
  }

  /** A sample that has to wait lets the others pass. */
  async #compareAll(): Promise<void> {
    for (;;) {
      const queue = this.keeper.queue();
      const sample = queue.find((waiting) => !this.#comparer.obstacle(waiting));
      if (!sample) return this.#enter(queue[0] ? 'waiting' : 'idle', queue[0] && this.#comparer.obstacle(queue[0]));
      if (!(await this.#duty.isHeld()) || this.#over) return;
      this.#enter('busy');
      this.keeper.inHand = sample.id;
      if (!(await this.#advance(sample))) return;
    }
  }

  /** False if it came no further. */
  async #advance(brief: Sample): Promise<boolean> {
    const { store } = this.keeper;
    const sample = await store.read(brief);
    if (!sample) await store.remove(brief);
    if (!sample || this.#over) return false;

    const controller = new AbortController();
    this.#call = { sample, controller };
    const step = await this.#comparer
      .step(sample, controller.signal)
      .catch((error) => ({ kind: 'failed', reason: causeOf(error) }) as const);
    this.#call = undefined;
    if (step.kind === 'postponed' || !store.samples.has(sample.id)) return false;

    if (step.kind === 'private') await store.remove(sample);
    else if (step.kind === 'done') await store.put(step.sample);
    else {
      await store.put({ ...sample, attempts: sample.attempts + 1, last_error: step.reason });
      this.#enter('error', step.reason);
    }
    const result = step.kind === 'done' ? winnerOf(step.sample) : step.kind;
    if (result) this.#compared.inc({ result });
    return step.kind !== 'failed';
  }
}
