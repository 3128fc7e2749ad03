import { type Processor, Queue, Worker } from 'bullmq';
import { type Log, warner } from '../telemetry/log.ts';
import { BLOCK_SECONDS, type Store } from './redis.ts';

const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };
/**
 * A lane's job is finished as soon as it is taken, so one that stays taken was in a reply that got lost. It is handed
 * out again at once, however often, as its tickets make a repeat harmless.
 */
const TAKEN_BY_HAND = { lockDuration: 1000, stalledInterval: 1000, maxStalledCount: 1000 };

/** BullMQ allows no `:` in a name, and a model's id may have one. */
const queueName = (name: string): string => encodeURIComponent(name);

/** BullMQ's queues and workers, set up the one way that Turnout uses them. */
export class Queues {
  readonly #store: Store;
  readonly #warn: (error: unknown) => void;
  readonly #queues = new Map<string, Queue>();

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#warn = warner(log, 'a queue reported an error');
  }

  /** Throws in an outage, because a queue that is made during one hangs. */
  get(name: string): Queue {
    if (!this.#store.connected) throw new Error('Redis cannot be reached');
    const queue =
      this.#queues.get(name) ??
      new Queue(queueName(name), {
        connection: this.#store.redis,
        prefix: this.#store.keys.queues,
        defaultJobOptions: JOB_OPTIONS,
        streams: { events: { maxLen: 1 } },
        skipVersionCheck: true,
      }).on('error', this.#warn);
    this.#queues.set(name, queue);
    return queue;
  }

  /** With no processor, the caller takes each job itself. */
  worker<T>(name: string, processor: Processor<T> | null, concurrency = 1): Worker<T> {
    const { patient, keys } = this.#store;
    return new Worker<T>(queueName(name), processor, {
      connection: patient,
      prefix: keys.queues,
      concurrency,
      runRetryDelay: 500,
      drainDelay: BLOCK_SECONDS,
      ...(!processor && TAKEN_BY_HAND),
    }).on('error', this.#warn);
  }

  /** Wakes another of a queue's workers, after this one was woken for a job that it has no room for. */
  async passOn(name: string): Promise<void> {
    await this.#store.redis.zadd(this.get(name).toKey('marker'), 0, '0');
  }
}
