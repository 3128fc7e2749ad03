import { mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Routine } from '../common/routine.ts';
import { causeOf } from '../telemetry/log.ts';

const FLUSH_MS = 50;
/** What is kept in memory while the disk refuses writes. */
const MAX_UNWRITTEN_LINES = 200_000;

/**
 * Appends JSON lines to a file, many to a write. Each write opens the file anew in append mode, so that several
 * processes may share it and another may rotate it.
 */
export class LineWriter<T> {
  /** Why the last write failed, until one succeeds. */
  fault: string | undefined;
  readonly #path: () => string;
  readonly #durable: boolean;
  readonly #routine: Routine;
  readonly #records: T[] = [];
  readonly #lines: string[] = [];
  #torn = false;

  constructor(path: () => string, options: { durable: boolean; onError(error: unknown): void }) {
    this.#path = path;
    this.#durable = options.durable;
    this.#routine = new Routine(
      FLUSH_MS,
      () => this.#write(),
      (error) => {
        this.fault = causeOf(error);
        options.onError(error);
      },
    );
  }

  /** The record must not change afterwards, as it is printed with the others of its write. */
  append(record: T): void {
    if (this.#records.length + this.#lines.length < MAX_UNWRITTEN_LINES) this.#records.push(record);
  }

  async close(): Promise<void> {
    await this.#routine.run();
    await this.#routine.stop();
  }

  async #write(): Promise<void> {
    const lines = this.#lines;
    for (const record of this.#records.splice(0)) lines.push(JSON.stringify(record));
    if (lines.length === 0) return;
    const path = this.#path();
    await mkdir(dirname(path), { recursive: true });
    const file = await open(path, 'a', 0o600);
    try {
      // A full disk may take part of a line. That stump is closed, for readers to skip, and the line written again.
      const lead = this.#torn ? '#\n' : '';
      const bytes = Buffer.from(`${lead}${lines.join('\n')}\n`);
      const { bytesWritten } = await file.write(bytes);
      this.#torn = bytesWritten < bytes.length;
      const whole = this.#torn
        ? bytes.toString('utf8', lead.length, bytesWritten).split('\n').length - 1
        : lines.length;
      lines.splice(0, whole);
      if (this.#durable) await file.datasync();
      this.fault = undefined;
    } finally {
      await file.close();
    }
  }
}
