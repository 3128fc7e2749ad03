import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { badRequest, GatewayError } from '../common/gateway-error.ts';
import { prefixHashes } from '../protocol/prefix.ts';
import { type Line, MAX_LINE_BYTES, MAX_LINES } from './line.ts';
import type { LineIndex } from './line-index.ts';
import { MIN_SHARED_TOKENS, PrefixGroups } from './prefix-groups.ts';
import { type RawLine, splitLines } from './split-lines.ts';
import type { Fault } from './types.ts';
import { withRoom } from './with-room.ts';

const MAX_FAULTS = 20;
const MAX_MODELS = 256;
/** Small enough that live requests in the same process hardly notice the work between two reads. */
const READ_BYTES = 256 * 1024;
/** Above any line's place, so that three numbers pack into one sort key. */
const PLACES = 2 ** 20;

export function fileLines(path: string, signal?: AbortSignal): AsyncGenerator<RawLine[]> {
  return splitLines(createReadStream(path, { highWaterMark: READ_BYTES, signal }), MAX_LINE_BYTES);
}

class Survey {
  lines = 0;
  #offsets = new Float64Array();
  #lengths = new Uint32Array();
  #numbers = new Uint32Array();
  #modelOf = new Uint8Array();
  readonly #models = new Map<string, { rank: number; lines: number }>();
  readonly #groups = new PrefixGroups();
  /** 64 bits of each `custom_id`'s hash. A million ids as text would take ten times the memory. */
  #ids = new BigUint64Array();

  add({ number, offset, bytes }: RawLine, { customId, request }: Line): void {
    const { model: name, promptTokens } = request.facts;
    const model = this.#models.get(name) ?? { rank: this.#models.size, lines: 0 };
    if (model.rank === MAX_MODELS) badRequest('too_many_models', `A batch may name ${MAX_MODELS} models.`, 'model');
    this.#models.set(name, model);
    model.lines++;
    const line = this.lines++;
    this.#ids = withRoom(this.#ids, line);
    this.#offsets = withRoom(this.#offsets, line);
    this.#lengths = withRoom(this.#lengths, line);
    this.#numbers = withRoom(this.#numbers, line);
    this.#modelOf = withRoom(this.#modelOf, line);
    this.#ids[line] = BigInt(`0x${hash('sha256', JSON.stringify(customId)).slice(0, 16)}`);
    this.#offsets[line] = offset;
    this.#lengths[line] = bytes.length;
    this.#numbers[line] = number;
    this.#modelOf[line] = model.rank;
    this.#groups.add(name, promptTokens < MIN_SHARED_TOKENS ? [] : prefixHashes(request));
  }

  repeatedIds(): Fault[] {
    const ids = this.#ids.subarray(0, this.lines);
    const sorted = ids.toSorted();
    const repeated = new Set<bigint>();
    for (let at = 1; at < sorted.length; at++) if (sorted[at] === sorted[at - 1]) repeated.add(sorted[at] as bigint);
    const firstUse = new Map<bigint, number | undefined>();
    const faults: Fault[] = [];
    for (let at = 0; repeated.size > 0 && at < ids.length && faults.length < MAX_FAULTS; at++) {
      const [id, line] = [ids[at] as bigint, this.#numbers[at]];
      if (firstUse.has(id)) {
        const message = `Its \`custom_id\` is already that of line ${firstUse.get(id)}.`;
        faults.push({ line, code: 'duplicate_custom_id', message, param: 'custom_id' });
      } else if (repeated.has(id)) firstUse.set(id, line);
    }
    return faults;
  }

  index(): LineIndex {
    const { leaders, sharedTokens } = this.#groups;
    const offsets = this.#offsets.subarray(0, this.lines);
    const lengths = this.#lengths.subarray(0, this.lines);
    const keys = offsets
      .map((_, line) => ((this.#modelOf[line] as number) * PLACES + (leaders[line] as number)) * PLACES + line)
      .sort();
    return {
      offsets,
      lengths,
      sharedTokens: sharedTokens.subarray(0, this.lines),
      order: lengths.map((_, at) => (keys[at] as number) % PLACES),
      models: [...this.#models].map(([name, { lines }]) => [name, lines]),
    };
  }
}

/** Checks every line of a file with `check`, which throws a `GatewayError` at a bad one, and indexes it if all pass. */
export async function survey(
  lines: AsyncIterable<RawLine[]>,
  check: (line: RawLine) => Line | Promise<Line>,
): Promise<{ index: LineIndex; faults?: undefined } | { faults: Fault[] }> {
  const found = new Survey();
  const faults: Fault[] = [];
  for await (const group of lines) {
    for (const line of group) {
      if (found.lines === MAX_LINES) {
        const message = `A batch may have ${MAX_LINES.toLocaleString('en')} lines. Split the file.`;
        return { faults: [{ line: line.number, code: 'too_many_lines', message }] };
      }
      try {
        found.add(line, await check(line));
      } catch (error) {
        if (!(error instanceof GatewayError)) throw error;
        const { code, message, param } = error.problem;
        if (faults.push({ line: line.number, code, message, param }) === MAX_FAULTS) return { faults };
      }
    }
  }
  if (found.lines + faults.length === 0) return { faults: [{ code: 'empty_file', message: 'The file has no lines.' }] };
  faults.push(...found.repeatedIds());
  faults.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return faults.length > 0 ? { faults: faults.slice(0, MAX_FAULTS) } : { index: found.index() };
}
