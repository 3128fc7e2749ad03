import { appendFile, mkdir, open, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import { utcDay } from '../pricing/meters.ts';
import { LineWriter } from './line-writer.ts';
import { blocksFrom, linesOf, parseRecord } from './read-lines.ts';
import { addEntry, forgetBefore, forgetSurplus, type JournalEntry, type Tally } from './tally.ts';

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
    this.#summary ??= parseRecord<Summary>(await readFile(this.#summaryPath, 'utf8').catch(ifMissing('')));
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

  async #readFile(name: string, { offsets, tally }: Summary): Promise<boolean> {
    const start = offsets[name] ?? 0;
    const file = await open(join(this.#dir, name)).catch(ifMissing(undefined));
    if (!file) return false;
    try {
      for await (const block of blocksFrom(file, start)) {
        for (const [line] of linesOf(block)) {
          const entry = parseRecord<JournalEntry>(line);
          if (entry) addEntry(tally, entry);
        }
        offsets[name] = block.start + block.bytes.length;
        if (block.bytes.includes('/conversation/')) forgetSurplus(tally);
      }
    } finally {
      await file.close();
    }
    return (offsets[name] ?? 0) !== start;
  }
}
