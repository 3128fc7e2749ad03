import type { FileHandle } from 'node:fs/promises';
import { type Line, readLine } from '../../libs/batch/line.ts';
import type { LineIndex } from '../../libs/batch/line-index.ts';
import { requestIdOf } from '../../libs/batch/result.ts';
import { inGroups, type ReadAt, readerOf, readSpans } from '../../libs/batch/spans.ts';
import type { Spec } from '../../libs/batch/types.ts';
import { Cancellation } from '../../libs/common/cancellation.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import type { Config } from '../../libs/config/config.ts';
import type { Known } from '../../libs/dispatch/planner.ts';
import type { Job } from '../../libs/dispatch/types.ts';
import { batchMeter } from '../../libs/pricing/meters.ts';
import type { Nanos } from '../../libs/pricing/types.ts';
import { clientsOf } from '../../libs/routing/plan.ts';
import { parseHint } from '../../libs/routing/route-header.ts';

const MAX_KNOWN_SETS = 2 ** 16;

/** A batch's input, and the few bytes that are remembered of each line while it has no result. */
export class Lines {
  readonly spec: Spec;
  readonly index: LineIndex;
  /** How many times each has met a setback that counts. */
  readonly tries: Uint8Array;
  /** 1 for a line that goes to its plan's provider because local models are short of time. */
  readonly spills: Uint8Array;
  /** 1 for a line that was to spill and could not. */
  readonly stays: Uint8Array;
  /** 1 for a line that stays out of providers' batches. */
  readonly live: Uint8Array;
  readonly #read: ReadAt;
  readonly #batch: Job['batch'];
  readonly #owed = new Map<number, Nanos>();
  readonly #knownSetOf: Uint16Array;
  readonly #knownSets: Known[] = [{}];
  readonly #knownNumbers = new Map<string, number>();

  constructor(spec: Spec, index: LineIndex, input: FileHandle) {
    const { id, maxUsd, expiresAt } = spec;
    const count = index.order.length;
    this.spec = spec;
    this.index = index;
    this.tries = new Uint8Array(count);
    this.spills = new Uint8Array(count);
    this.stays = new Uint8Array(count);
    this.live = new Uint8Array(count);
    this.#knownSetOf = new Uint16Array(count);
    this.#read = readerOf(input);
    this.#batch = { id, meter: maxUsd === undefined ? undefined : batchMeter(id, expiresAt, maxUsd) };
  }

  get count(): number {
    return this.index.order.length;
  }

  bytesOf(line: number): number {
    return this.index.lengths[line] as number;
  }

  groups(lines: Iterable<number>): Iterable<number[]> {
    return inGroups(lines, (line) => this.bytesOf(line));
  }

  load(lines: readonly number[]): Promise<Buffer[]> {
    const spans = lines.map((line) => ({ offset: this.index.offsets[line] as number, length: this.bytesOf(line) }));
    return readSpans(this.#read, spans);
  }

  parse(bytes: Buffer): Line {
    return readLine(bytes, this.spec);
  }

  /** Under the configuration of the moment, so a change of policy or budget applies to every line not yet sent. */
  job(line: number, { request }: Line, config: Config, signal = new Cancellation()): Job {
    const { spec } = this;
    const client = clientsOf(config).get(spec.client);
    if (!client) {
      throw new GatewayError({ status: 401, code: 'unknown_client', message: 'clients.yaml has no such client.' });
    }
    return {
      id: requestIdOf(spec.id, line),
      class: 'batch',
      client,
      config,
      hint: parseHint(spec.routeHeader, client),
      request,
      marks: spec.marks,
      startedAt: Date.now(),
      deadline: spec.expiresAt,
      signal,
      batch: this.#batch,
    };
  }

  /** If the line was to spill, it no longer does, and never will. */
  keepLocal(line: number): void {
    if (!this.spills[line]) return;
    this.spills[line] = 0;
    this.stays[line] = 1;
  }

  /** Notes what a judge or a try that gave no answer cost, for the line's result. */
  owe(line: number, nanos: Nanos | undefined): void {
    if (nanos) this.#owed.set(line, this.takeOwed(line) + nanos);
  }

  takeOwed(line: number): Nanos {
    const nanos = this.#owed.get(line) ?? 0;
    this.#owed.delete(line);
    return nanos;
  }

  knownOf(line: number): Known {
    return this.#knownSets[this.#knownSetOf[line] as number] as Known;
  }

  /** A line is planned again when its turn comes, and this spares the classifiers and the judge a second look. */
  keepKnown(line: number, known: Known): void {
    const key = JSON.stringify(known);
    if (!this.#knownNumbers.has(key) && this.#knownSets.length < MAX_KNOWN_SETS) {
      this.#knownNumbers.set(key, this.#knownSets.push(known) - 1);
    }
    this.#knownSetOf[line] = this.#knownNumbers.get(key) ?? 0;
  }
}
