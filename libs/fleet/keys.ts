/** Every name that Turnout uses in Redis. */
export class Keys {
  readonly #prefix: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  #key(...parts: string[]): string {
    return [this.#prefix, ...parts].join(':');
  }

  /** String: the version of this layout. */
  get format(): string {
    return this.#key('format');
  }

  /** Channel: the name of a topic that changed. */
  get notices(): string {
    return this.#key('notices');
  }

  /** Hash: `version` and `json` of the published configuration. */
  get config(): string {
    return this.#key('config');
  }

  /** Hash: each process's advert. */
  get members(): string {
    return this.#key('members');
  }

  /** Sorted set: when each process's lease ends, by Redis's clock. */
  get leases(): string {
    return this.#key('leases');
  }

  /** Stream: messages for one process. Can hold answers. */
  inbox(member: string): string {
    return this.#key('inbox', member);
  }

  /** Hash: an attempt's `body` until an executor claims it, and then who `holder` is. Can hold a prompt. */
  ticket(attempt: string): string {
    return this.#key('ticket', attempt);
  }

  /** The prefix of BullMQ's own keys. A classifier job can hold the start and end of a prompt. */
  get queues(): string {
    return this.#key('queue');
  }

  /**
   * Hash: `spent`, `held` and `batches` (a part of `held`), and each owner's as `s:<owner>`, `h:<owner>`, `b:<owner>`.
   * While an ask waits for room: its owner as `turn`, with `turnSince` and `turnEnds`.
   */
  meter(name: string): string {
    return this.#key('meter', name);
  }

  /** Hash: an owner's last `seq`, and the keys of the meters on which it holds money. */
  holder(member: string): string {
    return this.#key('holder', member);
  }

  /** Set: the owners that have a holder's hash. */
  get holders(): string {
    return this.#key('holders');
  }

  /** String: the run of Redis for which spend has been restored from the journal. */
  get ledgerEpoch(): string {
    return this.#key('ledger', 'epoch');
  }

  /** String: exists while owners are restating their holds after a loss. */
  get ledgerPause(): string {
    return this.#key('ledger', 'pause');
  }

  /** Hash: each failing route's count of failures in a row. */
  get failures(): string {
    return this.#key('health', 'failures');
  }

  /** Sorted set: until when each rate-limited route is left alone. */
  get pauses(): string {
    return this.#key('health', 'pauses');
  }

  /** String: exists while it is too soon to probe a failing route again. */
  probe(route: string): string {
    return this.#key('health', 'probe', route);
  }

  /** String: one cached answer. */
  answer(client: string, name: string): string {
    return this.#key('answer', client, name);
  }

  /** Sorted set: when each of a client's cached answers expires. */
  answerExpiries(client: string): string {
    return this.#key('answers', client, 'expiries');
  }

  /** Hash: the bytes of each of a client's cached answers, and their `total`. */
  answerSizes(client: string): string {
    return this.#key('answers', client, 'sizes');
  }

  /** String: exists while some owner is getting an answer for the cache. */
  flight(name: string): string {
    return this.#key('flight', name);
  }

  /** Hash: the route that stored each of a client's answers. */
  storedRoutes(client: string): string {
    return this.#key('stored', client, 'routes');
  }

  /** List: the same answers, newest first. */
  storedOrder(client: string): string {
    return this.#key('stored', client, 'order');
  }

  /** Hash: for each of a calibrating client's recent requests, its labels and the model that it tells about. */
  receipts(client: string): string {
    return this.#key('receipts', client, 'subjects');
  }

  /** List: the same requests, newest first. */
  receiptOrder(client: string): string {
    return this.#key('receipts', client, 'order');
  }

  /** List: clients' feedback, until the calibration worker has it on disk. */
  get reports(): string {
    return this.#key('reports');
  }

  /** String: the process that has a duty. */
  duty(name: string): string {
    return this.#key('duty', name);
  }

  /** Hash: the route that serves each of a client's tool loops. */
  loops(client: string): string {
    return this.#key('loops', client, 'routes');
  }

  /** List: the same loops, newest first. */
  loopOrder(client: string): string {
    return this.#key('loops', client, 'order');
  }
}
