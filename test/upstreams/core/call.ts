import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Tokens } from './script.ts';

export class Latch {
  open!: () => void;
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

/** One POST as the upstream saw it. */
export class Call {
  /** Counted from 1. */
  readonly number: number;
  /** With the query string. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly raw: string;
  /** The parsed body; undefined if it is not JSON. */
  readonly json: any;
  /** By `performance.now()`. */
  readonly arrivedAtMs = performance.now();
  status?: number;
  /** The message of the error that it was answered with. */
  refusal?: string;
  /** Set once the upstream has stopped working on a call that it accepted. */
  usage?: Tokens;
  dollars = 0;
  /** The caller left before the answer was complete. */
  aborted = false;
  /** Stops growing while the caller does not read. */
  sentBytes = 0;
  readonly latches = { held: new Latch(), released: new Latch(), closed: new Latch() };

  constructor(number: number, request: IncomingMessage, raw: string) {
    this.number = number;
    this.path = request.url!;
    this.headers = request.headers;
    this.raw = raw;
    try {
      this.json = JSON.parse(raw);
    } catch {
      this.json = undefined;
    }
  }

  /** Resolves when the call has reached its script's `hold`. */
  get held(): Promise<void> {
    return this.latches.held.opened;
  }

  /** Resolves when the answer has ended or the caller has left. */
  get closed(): Promise<void> {
    return this.latches.closed.opened;
  }

  release(): void {
    this.latches.released.open();
  }
}
