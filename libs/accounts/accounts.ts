import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { type FileHandle, mkdir, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { withFolderLock } from '../common/folder-lock.ts';
import { ifMissing } from '../common/if-missing.ts';
import { writeWhole } from '../common/write-whole.ts';
import type { Decision } from '../records/decision-log.ts';
import { journalDir } from '../records/journal.ts';
import { blocksFrom, linesOf, parseRecord } from '../records/read-lines.ts';
import type { JournalEntry } from '../records/tally.ts';
import { DayBook } from './day-book.ts';
import { type Posting, postDecision, postSettlement, type Row } from './postings.ts';
import { segments } from './segments.ts';

const CACHED_ROWS = 700_000;

interface Progress {
  /** New at each save, so that a process notices when another has saved. */
  token: string;
  /** Where to read on in each source. */
  offsets: Record<string, number>;
  /** See `lapsedRows`. */
  lapsed: Record<string, Row[]>;
}

type Post = (line: string) => (Posting & { reservation?: string }) | undefined;

const postJournalLine: Post = (line) => {
  const entry = parseRecord<JournalEntry>(line);
  if (entry?.kind !== 'settled') return undefined;
  const posting = postSettlement(entry);
  return posting && entry.whole ? { ...posting, reservation: entry.owner } : posting;
};

const postDecisionLine: Post = (line) => {
  const decision = parseRecord<Decision>(line);
  return decision && postDecision(decision);
};

function readJson<T>(path: string): T | undefined {
  if (!existsSync(path)) return undefined;
  const stored = parseRecord<T>(readFileSync(path, 'utf8'));
  if (!stored) throw new Error(`${path} is damaged. Restore it, or move it away to go on without it.`);
  return stored;
}

/**
 * Sums up the journal and the decision log by day. It blocks its thread, and its calls must not overlap.
 *
 * Days are saved before the progress, and a day ignores a line that it has. So after a crash lines are read again, and
 * none counts twice. Of several processes on one folder, each starts afresh from the disk when another has saved.
 */
export class Accounts {
  readonly #dataDir: string;
  readonly #dir: string;
  readonly #unsaved = new Map<string, DayBook>();
  readonly #saved = new LRUCache<string, DayBook>({
    maxSize: CACHED_ROWS,
    sizeCalculation: (day) => day.rows.size + 1,
  });
  #progress: Progress = { token: '', offsets: {}, lapsed: {} };
  #changed = false;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
    this.#dir = join(dataDir, 'accounts');
  }

  /** Reads what is new. Returns the archived segments that it has read to their end. */
  async catchUp(): Promise<string[]> {
    this.#followDisk();
    const offsets: Progress['offsets'] = {};
    for (const name of await readdir(journalDir(this.#dataDir)).catch(ifMissing([]))) {
      const file =
        name.endsWith('.jsonl') && (await open(join(journalDir(this.#dataDir), name)).catch(ifMissing(null)));
      if (file) offsets[name] = await this.#read(name, file, postJournalLine).finally(() => file.close());
    }
    const finished: string[] = [];
    for await (const { id, file, stem } of segments(this.#dataDir)) {
      if (file) offsets[id] = await this.#read(id, file, postDecisionLine);
      if (file && stem) finished.push(stem);
    }
    this.#progress.offsets = offsets;
    return finished;
  }

  /** A lapse can be taken back, so those of the days that the journal still covers are stated anew. */
  restateLapses(lapsed: Progress['lapsed'], fromDay: string): void {
    const settled = Object.entries(this.#progress.lapsed).filter(([day]) => day < fromDay);
    const next = { ...lapsed, ...Object.fromEntries(settled) };
    this.#changed ||= JSON.stringify(next) !== JSON.stringify(this.#progress.lapsed);
    this.#progress.lapsed = next;
  }

  /** Saves, and deletes the days before the given one. False if another process has saved first. */
  async save(keepFromDay: string): Promise<boolean> {
    if (!this.#changed) return true;
    await mkdir(this.#dir, { recursive: true });
    return withFolderLock(this.#dir, async () => {
      if (this.#followDisk()) return false;
      for (const [day, book] of this.#unsaved) await writeWhole(this.#path(day), JSON.stringify(book), 0o600);
      const lapsed = Object.fromEntries(Object.entries(this.#progress.lapsed).filter(([day]) => day >= keepFromDay));
      const progress = { ...this.#progress, lapsed, token: randomUUID() };
      await writeWhole(this.#path('progress'), JSON.stringify(progress), 0o600);
      this.#progress = progress;
      this.#changed = false;
      for (const [day, book] of this.#unsaved) this.#saved.set(day, book);
      this.#unsaved.clear();
      for (const day of await this.days()) if (day < keepFromDay) await rm(this.#path(day), { force: true });
      return true;
    });
  }

  /** The days that have accounts, in order. */
  async days(): Promise<string[]> {
    const names = await readdir(this.#dir).catch(ifMissing([]));
    const stored = names.flatMap((name) => /^([\d-]{10})\.json$/.exec(name)?.[1] ?? []);
    return [...new Set([...stored, ...this.#unsaved.keys(), ...Object.keys(this.#progress.lapsed)])].sort();
  }

  *rows(day: string): Generator<Row> {
    yield* this.#book(day).rows.values();
    yield* this.#progress.lapsed[day] ?? [];
  }

  #path(name: string): string {
    return join(this.#dir, `${name}.json`);
  }

  /** Whether another process had saved. */
  #followDisk(): boolean {
    const stored = readJson<Progress>(this.#path('progress'));
    if (!stored || stored.token === this.#progress.token) return false;
    this.#progress = stored;
    this.#changed = false;
    this.#unsaved.clear();
    this.#saved.clear();
    return true;
  }

  #book(day: string): DayBook {
    const known = this.#unsaved.get(day) ?? this.#saved.get(day);
    if (known) return known;
    const book = new DayBook(readJson(this.#path(day)));
    this.#saved.set(day, book);
    return book;
  }

  async #read(source: string, file: FileHandle, post: Post): Promise<number> {
    let end = this.#progress.offsets[source] ?? 0;
    for await (const block of blocksFrom(file, end)) {
      this.#changed = true;
      for (const [line, offset] of linesOf(block)) {
        const posting = post(line);
        if (!posting) continue;
        const book = this.#book(posting.day);
        this.#unsaved.set(posting.day, book);
        book.post(source, offset, posting.rows, posting.reservation);
      }
      end = block.start + block.bytes.length;
    }
    return end;
  }
}
