import { checkLargeLine } from '../../libs/batch/large-line.ts';
import { type Result, writeResult } from '../../libs/batch/result.ts';
import type { ResultLog } from '../../libs/batch/result-log.ts';
import { resultOf } from '../../libs/batch/result-of.ts';
import { triesFor } from '../../libs/batch/steer.ts';
import { Cancellation } from '../../libs/common/cancellation.ts';
import { coalesce } from '../../libs/common/coalesce.ts';
import { GatewayError, INTERNAL_PROBLEM } from '../../libs/common/gateway-error.ts';
import { Roster } from '../../libs/common/roster.ts';
import { inSteps } from '../../libs/common/steps.ts';
import type { Setback } from '../../libs/dispatch/types.ts';
import type { Host } from '../../libs/host/host.ts';
import { isLarge } from '../../libs/large/requests.ts';
import { warner } from '../../libs/telemetry/log.ts';
import type { Lines } from './lines.ts';
import type { Track } from './track.ts';
import type { Yard } from './yard.ts';

/** With the calls in flight, these are all that a crash can make the batch repeat. */
const MAX_UNSYNCED = 128;
/** Lines that wait at the dispatcher beyond a lane's slots, so that no slot waits for the disk. */
const SPARE_LINES = { least: 8, most: 64 };
const SORTED_AT_ONCE = 256;
/** For the lines in flight of all batches in the process. */
const MAX_FLYING_BYTES = 32 * 2 ** 20;
const WITHDRAWN = new GatewayError({ status: 499, code: 'batch_stopped', message: 'The batch was stopped.' });

interface Flight {
  number: number;
  line: number;
  track: Track;
  signal: Cancellation;
  started: boolean;
}

export interface Parts {
  host: Host;
  lines: Lines;
  log: ResultLog;
  yard: Yard;
  /** Shared by the batches of one process. */
  memory: { flyingBytes: number; drafting: boolean };
  /** Journals a line's result. */
  finish(line: number, track: Track, result: Result): void;
}

export function finisher(lines: Lines, log: ResultLog, then: (result: Result) => void): Parts['finish'] {
  return (line, track, result) => {
    track.failures.note(result.verdict === 'failed');
    result.nanos = (result.nanos ?? 0) + lines.takeOwed(line);
    log.add(line, writeResult(lines.spec.api, result));
    then(result);
  };
}

/** Keeps a window of each track's lines in the dispatcher. */
export class Sender {
  /** Call it whenever there may be room. */
  readonly pump: () => void;
  readonly #parts: Parts;
  readonly #flights = new Roster<number, Flight>();
  readonly #warn: (error: unknown) => void;
  readonly #step = inSteps();
  #flown = 0;
  #halted = true;

  constructor(parts: Parts, onIdle: () => void) {
    this.#parts = parts;
    this.#warn = warner(parts.host.log, "cannot send a batch's line");
    const soon = coalesce<void>(() => {
      if (!this.#halted) for (const track of parts.yard.tracks()) this.#feed(track);
      if (this.#flights.size === 0) onIdle();
    });
    this.pump = () => soon();
  }

  get flying(): number {
    return this.#flights.size;
  }

  go(): void {
    this.#halted = false;
    this.pump();
  }

  /** Takes back the lines that no executor has, and with `running` the others too. All return to their tracks. */
  halt(running = false): void {
    this.#halted = true;
    for (const { started, signal } of this.#flights.values()) if (running || !started) signal.abort(WITHDRAWN);
  }

  /** Takes back up to `count` of a track's lines that no executor has, to send them to their providers. */
  spill(from: Track, count: number): void {
    const { spills, stays } = this.#parts.lines;
    const waiting = [...this.#flights.values()].filter(
      ({ line, track, started }) => track === from && !started && !stays[line],
    );
    for (const { line, signal } of waiting.slice(-count)) {
      spills[line] = 1;
      signal.abort(WITHDRAWN);
    }
  }

  #room(track: Track): number {
    if (track.kind === 'wave' || track.heldUntil > Date.now()) return 0;
    const slots = this.#parts.yard.slots(track);
    const spare = Math.min(Math.max(slots * 2, SPARE_LINES.least), SPARE_LINES.most);
    const most = track.kind === 'send' ? slots + spare : track.named ? 1 : SORTED_AT_ONCE;
    return Math.min(most, track.window) - track.flying - Math.max(0, this.#parts.log.unsynced - MAX_UNSYNCED);
  }

  /** A track that has nothing in flight may always send a line, however large. */
  #hasMemory(track: Track, ownBytes = 0): boolean {
    return track.flying === 0 || this.#parts.memory.flyingBytes - ownBytes < MAX_FLYING_BYTES;
  }

  #feed(track: Track): void {
    const { lines, memory } = this.#parts;
    const flights: Flight[] = [];
    for (let room = this.#room(track); room > 0 && this.#hasMemory(track); room--) {
      const line = track.shift();
      if (line === undefined) break;
      const flight = { number: this.#flown++, line, track, signal: new Cancellation(), started: false };
      flights.push(flight);
      this.#flights.set(flight.number, flight);
      track.flying++;
      memory.flyingBytes += lines.bytesOf(line);
    }
    if (flights.length === 0) return;
    const loading = lines.load(flights.map(({ line }) => line));
    for (const [at, flight] of flights.entries()) this.#fly(flight, loading, at);
  }

  async #fly(flight: Flight, loading: Promise<Buffer[]>, at: number): Promise<void> {
    const { lines, memory } = this.#parts;
    try {
      const bytes = (await loading)[at] as Buffer;
      await this.#step();
      await this.#send(flight, bytes);
    } catch (error) {
      if (!(error instanceof GatewayError)) this.#warn(error);
      this.#sendBack(flight, {
        kind: 'stopped',
        problem: error instanceof GatewayError ? error.problem : INTERNAL_PROBLEM,
      });
    }
    this.#flights.delete(flight.number);
    flight.track.flying--;
    memory.flyingBytes -= lines.bytesOf(flight.line);
    this.pump();
  }

  async #send(flight: Flight, bytes: Buffer): Promise<void> {
    const { host, lines, yard, finish } = this.#parts;
    const { line, signal } = flight;
    const parsed = isLarge(bytes) ? await checkLargeLine(bytes, lines.spec) : lines.parse(bytes);
    const job = lines.job(line, parsed, yard.config, signal);
    job.sharedTokens = lines.index.sharedTokens[line];
    job.onStart = () => {
      flight.started = true;
    };
    const plan = await yard.plan(line, job, flight.track, (home) => this.#switch(flight, home));
    if (!plan) return;
    const { track } = flight;
    const outcome = await host.dispatcher().run(job, () => undefined, plan);
    const { setback } = outcome;
    const result = resultOf(parsed.customId, job, outcome);
    if (setback && !plan.refusal && (signal.aborted || !this.#isLastTry(line, setback))) {
      lines.owe(line, result.nanos);
      return this.#sendBack(flight, setback);
    }
    if (!setback) track.progressed();
    // A line's own fault shows that its route works.
    else if (triesFor(setback) === 1) track.trouble = undefined;
    finish(line, track, result);
  }

  /** A line that would be the next to leave its new track need not be read and planned again. */
  #switch(flight: Flight, home: Track): boolean {
    if (this.#halted || home.queued > 0 || this.#room(home) <= 0) return false;
    if (!this.#hasMemory(home, this.#parts.lines.bytesOf(flight.line))) return false;
    flight.track.flying--;
    flight.track = home;
    home.flying++;
    this.pump();
    return true;
  }

  #isLastTry(line: number, setback: Setback): boolean {
    const { tries } = this.#parts.lines;
    const allowed = triesFor(setback);
    if (allowed === Infinity) return false;
    tries[line] = (tries[line] as number) + 1;
    return (tries[line] as number) >= allowed;
  }

  #sendBack({ line, track, signal }: Flight, { problem }: Setback): void {
    const { lines, yard } = this.#parts;
    (lines.spills[line] ? yard.unsorted : track).push(line);
    if (signal.aborted) return;
    yard.hold(track, { code: problem.code, message: problem.message });
    if (problem.code === 'budget_exceeded') lines.keepLocal(line);
  }
}
