import { FileStore } from '../../libs/batch/file-store.ts';
import type { BatchFolder } from '../../libs/batch/folder.ts';
import { customIdOf } from '../../libs/batch/line.ts';
import { requestIdOf, UNFINISHED, writeResult } from '../../libs/batch/result.ts';
import type { ResultLog } from '../../libs/batch/result-log.ts';
import { inGroups } from '../../libs/batch/spans.ts';
import { resultFileIds } from '../../libs/batch/views.ts';
import { writeWhole } from '../../libs/common/write-whole.ts';
import type { Lines } from './lines.ts';

const NEWLINE = Buffer.from('\n');

interface Ended {
  lines: Lines;
  log: ResultLog;
  /** What becomes of the lines that have no result. */
  rest: keyof typeof UNFINISHED;
}

async function* resultsOf({ lines, log, rest }: Ended, wanted: (line: number) => boolean): AsyncGenerator<Buffer> {
  const { id, api } = lines.spec;
  const chosen = function* (): Generator<number> {
    for (let line = 0; line < lines.count; line++) if (wanted(line)) yield line;
  };
  for (const group of inGroups(chosen(), (line) => (log.has(line) ? log : lines).bytesOf(line))) {
    const results = (await log.read(group.filter((line) => log.has(line)))).values();
    const inputs = (await lines.load(group.filter((line) => !log.has(line)))).values();
    const resultOf = (line: number): Buffer => {
      if (log.has(line)) return results.next().value as Buffer;
      const ids = { customId: customIdOf(inputs.next().value as Buffer), requestId: requestIdOf(id, line) };
      return Buffer.from(writeResult(api, { verdict: rest, ...ids, error: UNFINISHED[rest] }).text);
    };
    yield Buffer.concat(group.flatMap((line) => [resultOf(line), NEWLINE]));
  }
}

/** Writes exactly one result for each line, in the order of the input. It may be run again. */
export async function writeResultFiles(ended: Ended, folder: BatchFolder, dataDir: string): Promise<void> {
  const { lines, log } = ended;
  const { spec } = lines;
  if (spec.api !== 'openai')
    return writeWhole(
      folder.output,
      resultsOf(ended, () => true),
      0o600,
    );

  const files = new FileStore(dataDir, spec.client);
  const ids = resultFileIds(spec);
  const write = async (id: string, name: string, wanted: (line: number) => boolean): Promise<void> => {
    await files.remove(id);
    await files.write(id, resultsOf(ended, wanted));
    await files.describe({ id, filename: `${spec.id}_${name}.jsonl`, purpose: 'batch_output' }, spec.keepMs);
  };
  if (log.totals.succeeded > 0) await write(ids.output, 'output', (line) => log.succeeded(line));
  if (log.totals.succeeded < lines.count) await write(ids.errors, 'error', (line) => !log.succeeded(line));
}
