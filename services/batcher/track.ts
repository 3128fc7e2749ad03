import { FailureRate, LEAST_SAMPLE } from '../../libs/batch/failure-rate.ts';
import type { Reason } from '../../libs/batch/types.ts';
import { withRoom } from '../../libs/batch/with-room.ts';
import type { Route } from '../../libs/routing/types.ts';

const FIRST_HOLD_MS = 250;
const WAIT_MS = 2000;
const WINDOW_IN_TROUBLE = 4;

/**
 * - `sort`: lines that have no route yet. They are planned, and move on.
 * - `unserved`: lines whose plan has no usable route just now.
 * - `send`: lines that go through the dispatcher.
 * - `wave`: lines for a provider's batch API.
 */
export type TrackKind = 'sort' | 'unserved' | 'send' | 'wave';

/** The lines that are bound for one route, in the order in which they leave. */
export class Track {
  readonly kind: TrackKind;
  readonly route: Route | undefined;
  /** Its lines all name one model, so the first one's route is that of all. */
  named = false;
  /** Some of its lines have a provider to fall back on. */
  spillable = false;
  /** Lines that have left and have not ended. */
  flying = 0;
  /** The most that may fly. It grows with each success, so that a batch that fails does so on a few lines. */
  window = LEAST_SAMPLE;
  heldUntil = 0;
  /** Why its last lines came back. A success clears it. */
  trouble: Reason | undefined;
  failures = new FailureRate();
  #holds = 0;
  #first: number[] = [];
  /** The queue is the stretch from `#head` to `#tail`. */
  #lines = new Uint32Array();
  #head = 0;
  #tail = 0;

  constructor(kind: TrackKind, route?: Route) {
    this.kind = kind;
    this.route = route;
  }

  get queued(): number {
    return this.#first.length + this.#tail - this.#head;
  }

  get left(): number {
    return this.queued + this.flying;
  }

  push(line: number): void {
    this.#lines = withRoom(this.#lines, this.#tail);
    this.#lines[this.#tail++] = line;
  }

  /** It leaves before the others, and is never spilled. */
  pushFirst(line: number): void {
    this.#first.push(line);
  }

  shift(): number | undefined {
    if (this.#first.length > 0) return this.#first.pop();
    if (this.#head * 2 > this.#tail) {
      this.#lines.copyWithin(0, this.#head, this.#tail);
      this.#tail -= this.#head;
      this.#head = 0;
    }
    return this.#head < this.#tail ? this.#lines[this.#head++] : undefined;
  }

  takeLast(count: number): number[] {
    const end = this.#tail;
    this.#tail = Math.max(this.#head, end - count);
    return [...this.#lines.subarray(this.#tail, end)];
  }

  moveAllTo(other: Track): void {
    for (let line = this.shift(); line !== undefined; line = this.shift()) other.push(line);
  }

  progressed(): void {
    this.window++;
    this.release();
    this.trouble = undefined;
  }

  /** Each hold is twice as long as the one before. Lines that come back during a hold add nothing to it. */
  hold(trouble: Reason, longestMs: number): void {
    this.trouble = trouble;
    this.window = WINDOW_IN_TROUBLE;
    const now = Date.now();
    if (now >= this.heldUntil) this.heldUntil = now + Math.min(longestMs, FIRST_HOLD_MS * 2 ** this.#holds++);
  }

  /** For money that others hold, which is no trouble. */
  wait(): void {
    this.trouble = undefined;
    this.heldUntil = Date.now() + WAIT_MS;
  }

  release(): void {
    this.heldUntil = 0;
    this.#holds = 0;
  }
}
