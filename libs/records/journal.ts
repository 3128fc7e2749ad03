import { createReadStream } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { utcDay } from '../pricing/meters.ts';
import { LineWriter } from './line-writer.ts';
import { addEntry, forgetBefore, type JournalEntry, type Tally } from './tally.ts';

const NEWLINE = 0x0a;

export const journalDir = (dataDir: string): string => join(dataDir, 'journal');

/** Each process appends to a file of its own, a new one each day. */
const journalPath = (dataDir: string, writer: string): string =>
  join(journalDir(dataDir), `${utcDay(Date.now())}.${writer}.jsonl`);

export function journalWriter(
  dataDir: string,
  writer: string,
  onError: (error: unknown) => void,
): LineWriter<JournalEntry> {
  return new LineWriter(() => journalPath(dataDir, writer), { durable: true, onError });
}

/** Resolves once the entry is on disk. The first newline closes any stump that a full disk left. */
export async function appendNow(dataDir: string, writer: string, entry: JournalEntry): Promise<void> {
  await mkdir(journalDir(dataDir), { recursive: true });
  await appendFile(journalPath(dataDir, writer), `\n${JSON.stringify(entry)}\n`, { mode: 0o600, flush: true });
}

interface Summary {
  /** How many bytes of each file the tally covers. */
  offsets: Record<string, number>;
  tally: Tally;
}

function parsed<T>(json: string): T | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Sums up the journal. A saved summary spares reading it from the start, and can always be deleted. */
export class JournalReader {
  readonly #dir: string;
  readonly #summaryPath: string;
  #summary: Summary | undefined;

  constructor(dataDir: string) {
    this.#dir = journalDir(dataDir);
    this.#summaryPath = join(this.#dir, 'summary.json');
  }

  /** Reads what is new. */
  async catchUp(): Promise<{ tally: Tally; changed: boolean }> {
    this.#summary ??= parsed<Summary>(await readFile(this.#summaryPath, 'utf8').catch(ifMissing('')));
    this.#summary ??= { offsets: {}, tally: {} };
    let changed = false;
    for (const name of await readdir(this.#dir).catch(ifMissing([]))) {
      if (name.endsWith('.jsonl') && (await this.#readFile(name, this.#summary))) changed = true;
    }
    return { tally: this.#summary.tally, changed };
  }

  /** Saves the summary, and deletes what is older than the given day. */
  async save(keepFromDay: string): Promise<void> {
    const summary = this.#summary;
    if (!summary) return;
    for (const name of Object.keys(summary.offsets).filter((file) => file < keepFromDay)) {
      await rm(join(this.#dir, name), { force: true });
      delete summary.offsets[name];
    }
    forgetBefore(summary.tally, keepFromDay);
    await writeWhole(this.#summaryPath, JSON.stringify(summary));
  }

  /** Only whole lines count: the last may still be on its way. One that a full disk or a power cut tore is skipped. */
  async #readFile(name: string, { offsets, tally }: Summary): Promise<boolean> {
    const path = join(this.#dir, name);
    const start = offsets[name] ?? 0;
    const size = (await stat(path).catch(ifMissing(undefined)))?.size ?? 0;
    if (size <= start) return false;
    let rest = Buffer.alloc(0);
    for await (const chunk of createReadStream(path, { start, end: size - 1 })) {
      const bytes = Buffer.concat([rest, chunk]);
      const whole = bytes.lastIndexOf(NEWLINE) + 1;
      for (const line of bytes.toString('utf8', 0, whole).split('\n')) {
        const entry = line && parsed<JournalEntry>(line);
        if (entry) addEntry(tally, entry);
      }
      offsets[name] = (offsets[name] ?? 0) + whole;
      rest = bytes.subarray(whole);
    }
    return offsets[name] !== start;
  }
}
