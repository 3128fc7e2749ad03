import { abortable } from '../common/abortable.ts';
import type { Signal } from '../common/cancellation.ts';
import { coalesce } from '../common/coalesce.ts';
import { GatewayError, INTERNAL_PROBLEM } from '../common/gateway-error.ts';
import { Routine } from '../common/routine.ts';
import { causeOf, warner } from '../telemetry/log.ts';
import type { Role } from './advert.ts';
import { type NearbyWorker, takesHandOver } from './hand-over.ts';
import type { Link } from './link.ts';

const JOBS_AT_ONCE = 32;
const REVIEW_MS = 250;
/** A job is safe to run twice, so one that has had no answer for this long is sent again, whatever the cause. */
const RESEND_MS = 5000;

interface Call<In, Out> {
  item: In;
  resolve(result: Out): void;
  reject(error: unknown): void;
}

interface Batch<In, Out> {
  calls: Call<In, Out>[];
  /** When to send it (again); 0 is at once. */
  dueAt: number;
  copies: number;
  /** The last time at which someone could have worked on it. */
  hopeAt: number;
}

interface StageJob<In> {
  id: string;
  owner: string;
  configVersion: string;
  items: In[];
}

type Work<In, Out> = (items: In[]) => Promise<Out[]>;

/** A step that is a function over a list of items. One job carries whatever arrived in one turn of the event loop. */
export class Stage<In, Out> {
  readonly #role: Role;
  /** Not the role's bare name, as that is the lane of a provider with the same name. */
  readonly #queue: string;
  readonly #link: Link;
  readonly #warn: (error: unknown) => void;
  readonly #routine: Routine;
  readonly #waiting = new Map<string, Batch<In, Out>>();
  readonly #collect = coalesce<Call<In, Out>>((calls) => this.#dispatch(calls));
  #nearby: (NearbyWorker & { work: Work<In, Out>; each?(item: In): Out }) | undefined;
  #sent = 0;
  #absentSince: number | undefined = Date.now();

  /** `name` tells apart the stages of one role. */
  constructor(role: Role, link: Link, name: string = role) {
    this.#role = role;
    this.#queue = `stage/${name}`;
    this.#link = link;
    this.#warn = warner(link.log, `cannot reach the ${role}`);
    this.#routine = new Routine(REVIEW_MS, async () => this.#review(), this.#warn);
    link.mailbox.on('staged', ({ id, results, problem }) => {
      const calls = this.#waiting.get(id)?.calls ?? [];
      if (problem) fail(calls, new GatewayError(problem));
      else answer(calls, results as Out[]);
      this.#waiting.delete(id);
    });
    link.presence.on('change', () => {
      if (link.presence.census.roles.has(role)) this.#absentSince = undefined;
      else this.#absentSince ??= Date.now();
    });
    link.onUpset(() => {
      for (const batch of this.#waiting.values()) batch.dueAt = 0;
    });
  }

  /** Rejects with a 503 once the fleet has had no such worker, or no Redis, for two leases. */
  async call(item: In, signal: Signal): Promise<Out> {
    signal.throwIfAborted();
    if (takesHandOver(this.#nearby) && this.#nearby.each) return this.#nearby.each(item);
    return abortable(signal, (resolve, reject) => {
      this.#collect({ item, resolve, reject });
      return () => undefined;
    });
  }

  /** Like `serve`, for work that gains nothing from company. An item that is handed over waits for no others. */
  serveEach(each: (item: In) => Out): Promise<() => Promise<void>> {
    return this.serve(async (items) => items.map((item) => each(item)), each);
  }

  stop(): Promise<void> {
    return this.#routine.stop();
  }

  /** Makes this process one of the stage's workers, until the function that it returns is called. */
  async serve(work: Work<In, Out>, each?: (item: In) => Out): Promise<() => Promise<void>> {
    const { queues, config, mailbox, presence, log } = this.#link;
    let running = 0;
    const counted: Work<In, Out> = (items) => {
      running++;
      return work(items).finally(() => running--);
    };
    const worker = queues.worker<StageJob<In>>(
      this.#queue,
      async ({ data }) => {
        if (data.configVersion !== config.version) await config.refresh();
        try {
          mailbox.send(data.owner, 'staged', { id: data.id, results: await counted(data.items) });
        } catch (error) {
          // Unanswered, the owner would send the job again until its requests ran out of time.
          log.error({ stage: this.#role, cause: causeOf(error) }, 'a job failed');
          const problem = error instanceof GatewayError ? error.problem : INTERNAL_PROBLEM;
          mailbox.send(data.owner, 'staged', { id: data.id, results: [], problem });
        }
      },
      JOBS_AT_ONCE,
    );
    // BullMQ fills every free place from the queue, so room to spare means that the queue is empty.
    this.#nearby = { backlog: false, hasRoom: () => running < JOBS_AT_ONCE, work: counted, each };
    await presence.setRole(this.#role, true);
    return async () => {
      this.#nearby = undefined;
      await presence.setRole(this.#role, false);
      await worker.close(!this.#link.store.connected);
    };
  }

  #dispatch(calls: Call<In, Out>[]): void {
    if (takesHandOver(this.#nearby)) {
      this.#nearby.work(calls.map(({ item }) => item)).then(
        (results) => answer(calls, results),
        (error) => fail(calls, error),
      );
      return;
    }
    const batch = { calls, dueAt: 0, copies: 0, hopeAt: this.#absentSince ?? Date.now() };
    const id = `${this.#queue}-${++this.#sent}`;
    this.#waiting.set(id, batch);
    this.#advance(id, batch);
  }

  #review(): void {
    for (const [id, batch] of this.#waiting) this.#advance(id, batch);
  }

  #advance(id: string, batch: Batch<In, Out>): void {
    const now = Date.now();
    const { connected } = this.#link.store;
    if (connected && this.#absentSince === undefined) {
      batch.hopeAt = now;
      if (now >= batch.dueAt) this.#send(id, batch);
    } else if (now - batch.hopeAt > this.#link.leaseMs * 2) {
      this.#waiting.delete(id);
      const message = connected ? `No ${this.#role} is running in the fleet.` : 'Redis cannot be reached.';
      fail(batch.calls, new GatewayError({ status: 503, code: 'fleet_unavailable', message }));
    }
  }

  async #send(id: string, batch: Batch<In, Out>): Promise<void> {
    const { queues, presence, config } = this.#link;
    const items = batch.calls.map(({ item }) => item);
    const job: StageJob<In> = { id, owner: presence.id, configVersion: config.version, items };
    // A later copy waits twice as long as the one before, so a slow worker is not buried in copies.
    batch.dueAt = Date.now() + RESEND_MS * 2 ** batch.copies++;
    try {
      await queues.get(this.#queue).add(this.#role, job);
    } catch (error) {
      batch.dueAt = 0;
      batch.copies = 0;
      this.#warn(error);
    }
  }
}

function answer<Out>(calls: readonly Call<unknown, Out>[], results: readonly Out[]): void {
  for (const [index, call] of calls.entries()) call.resolve(results[index] as Out);
}

function fail(calls: readonly Call<unknown, never>[], error: unknown): void {
  for (const call of calls) call.reject(error);
}
