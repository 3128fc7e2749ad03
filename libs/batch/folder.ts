import { readdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { tryParse } from '../protocol/json/values.ts';
import { readJson } from './stored.ts';
import { noTotals } from './totals.ts';
import type { Batch, Orders, Spec, State } from './types.ts';

const BLOCK_BYTES = 4096;
const ROOM_FOR_A_CAUSE_BYTES = 1024;
const TORN_READS = 5;
const KEPT_AFTER_THE_END = ['spec.json', 'state.json', 'output.jsonl', 'cancel'];

export interface Lease {
  number: number;
  holder: string;
}

/**
 * One batch on disk. Leases and orders are symbolic links whose target is their content: making one is atomic, fails
 * if it exists, and works on a full disk.
 */
export class BatchFolder {
  readonly dir: string;
  readonly input: string;
  readonly index: string;
  /** The results of a batch that did not come through the Files API. */
  readonly output: string;

  constructor(dir: string) {
    this.dir = dir;
    this.input = this.path('input.jsonl');
    this.index = this.path('index.bin');
    this.output = this.path('output.jsonl');
  }

  path(name: string): string {
    return join(this.dir, name);
  }

  /** The numbers of the files that are named `<kind>.<number>`, rising. */
  async numbered(kind: 'lease' | 'results' | 'wave'): Promise<number[]> {
    const pattern = new RegExp(`^${kind}\\.(\\d+)$`);
    const numbers = (await readdir(this.dir)).flatMap((name) => pattern.exec(name)?.[1] ?? []);
    return numbers.map(Number).sort((a, b) => a - b);
  }

  async read(): Promise<Batch | undefined> {
    const spec = await readJson<Spec>(this.path('spec.json'));
    const state = spec && (await this.#state());
    return spec && state && { spec, state, ...(await this.orders()) };
  }

  /** The batch exists from here on. */
  async begin(spec: Spec, lines: number): Promise<Batch> {
    const state: State = { stage: 'validating', lines, totals: noTotals() };
    await this.writeState(state);
    await writeWhole(this.path('spec.json'), JSON.stringify(spec), 0o600);
    return { spec, state };
  }

  /** The file is padded, so that on a full disk it can still be overwritten where it lies, to say so. */
  async writeState(state: State): Promise<void> {
    const json = JSON.stringify(state);
    const blocks = Math.ceil((json.length + (state.stalled ? 0 : ROOM_FOR_A_CAUSE_BYTES)) / BLOCK_BYTES);
    const path = this.path('state.json');
    await writeWhole(path, json.padEnd(blocks * BLOCK_BYTES), 0o600).catch(async (error) => {
      const { length } = await readFile(path);
      const padding = length - Buffer.byteLength(json);
      if (padding < 0) throw error;
      await writeFile(path, json + ' '.repeat(padding), { flag: 'r+', flush: true });
    });
  }

  async orders(): Promise<Orders> {
    const [cancel, pause] = await Promise.all([this.#note('cancel'), this.#note('pause')]);
    return { cancelledAt: cancel === undefined ? undefined : Number(cancel), paused: pause && JSON.parse(pause) };
  }

  /** An order that stands already is kept. */
  async order(name: 'cancel' | 'pause', content: unknown): Promise<void> {
    await this.#makeNote(name, JSON.stringify(content));
  }

  unpause(): Promise<void> {
    return rm(this.path('pause'), { force: true });
  }

  async lease(): Promise<Lease> {
    const number = (await this.numbered('lease')).at(-1) ?? 0;
    return { number, holder: (await this.#note(`lease.${number}`)) ?? '' };
  }

  /** Of those who try to follow one lease, one succeeds. */
  async takeLease(after: Lease, holder: string): Promise<Lease | undefined> {
    const number = after.number + 1;
    return (await this.#makeNote(`lease.${number}`, holder)) ? { number, holder } : undefined;
  }

  async holds({ number }: Lease): Promise<boolean> {
    const [own, next] = await Promise.all([number, number + 1].map((nth) => this.#note(`lease.${nth}`)));
    return own !== undefined && next === undefined;
  }

  /** Deletes the prompts and the working files of a batch that has ended. */
  async tidy(): Promise<void> {
    for (const name of await readdir(this.dir).catch(ifMissing([]))) {
      if (!KEPT_AFTER_THE_END.includes(name)) await rm(this.path(name), { force: true });
    }
  }

  remove(): Promise<void> {
    return rm(this.dir, { recursive: true, force: true });
  }

  async #state(): Promise<State | undefined> {
    for (let tries = 0; tries < TORN_READS; tries++) {
      const state = tryParse(await readFile(this.path('state.json'), 'utf8').catch(ifMissing('null')));
      if (state !== undefined) return (state as State | null) ?? undefined;
      await delay(tries);
    }
    return { stage: 'validating', lines: 0, totals: noTotals() };
  }

  #note(name: string): Promise<string | undefined> {
    return readlink(this.path(name)).catch(ifMissing(undefined));
  }

  async #makeNote(name: string, content: string): Promise<boolean> {
    try {
      await symlink(content, this.path(name));
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
      throw error;
    }
  }
}
