import { mkdir, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lineText } from '../../../libs/batch/line.ts';
import { ifMissing } from '../../../libs/common/if-missing.ts';
import { writeWhole } from '../../../libs/common/write-whole.ts';
import { dollars } from '../system/numbers.ts';
import { printable } from '../system/output.ts';
import { type BatchFlags, openInput, termHeaders } from './flags.ts';
import { type Gateway, openGateway } from './gateway.ts';
import { describeFaults, type Input } from './input.ts';
import { readOutput, writeOutput } from './output.ts';
import { RemoteBatch } from './remote-batch.ts';
import type { Summary } from './summary.ts';

const INTERRUPTED = 130;

export interface RunFlags extends BatchFlags {
  output: string;
  retryFailed?: boolean;
}

async function checkPaths(input: string, output: string): Promise<void> {
  const [from, to] = await Promise.all([input, output].map((path) => stat(path).catch(ifMissing(undefined))));
  if (to && !to.isFile()) throw new Error(`${output} must be a file, since a later run reads it.`);
  if (to && to.ino === from?.ino && to.dev === from.dev)
    throw new Error('The output would replace the input. Name another file.');
  await mkdir(dirname(output), { recursive: true });
}

/** One `turnout batch run`. The output file and the note beside it are all that a later run needs. */
class BatchRun {
  /** The batch that is open at the gateway. */
  current: RemoteBatch | undefined;
  deadEnd: string | undefined;
  readonly #gateway: Gateway;
  readonly #input: Input;
  readonly #flags: RunFlags;
  readonly #signal: AbortSignal;

  constructor(gateway: Gateway, input: Input, flags: RunFlags, signal: AbortSignal) {
    this.#gateway = gateway;
    this.#input = input;
    this.#flags = flags;
    this.#signal = signal;
  }

  async run(intent: string): Promise<Summary> {
    const { output, maxUsd } = this.#flags;
    const notePath = `${output}.batch`;
    const earlier = await RemoteBatch.find(this.#gateway, notePath);
    let spentUsd = 0;
    if (earlier) {
      const same = earlier.intent === intent;
      const overdue = earlier.isOverdue;
      console.error(
        same
          ? `Resuming ${earlier.id}.`
          : `The file or the options have changed, so ${earlier.id} is cancelled. Its results are kept.`,
      );
      await earlier.order(same ? 'resume' : 'cancel');
      const summary = await this.#collect(earlier);
      // A window that ended while nobody was running it is no reason to stop.
      const goesOn = earlier.status === 'expired' ? overdue : earlier.status !== 'completed' && !this.deadEnd;
      if (same && !goesOn) return summary;
      this.deadEnd = undefined;
      if (maxUsd !== undefined) spentUsd = earlier.spentOfLimit;
      if (spentUsd > 0)
        console.error(`The interrupted run spent ${dollars(spentUsd)}, which counts against --max-usd.`);
    }

    const lines = this.#linesToSend();
    const first = await lines.next();
    if (first.done) {
      console.error('There is nothing to send.');
      return writeOutput(output, this.#input, `${output}.part`);
    }
    const fileId = await this.#gateway.upload(
      (async function* () {
        yield first.value;
        yield* lines;
      })(),
    );
    const headers = termHeaders({ ...this.#flags, maxUsd: maxUsd && Math.max(0, maxUsd - spentUsd) });
    return this.#collect(await RemoteBatch.create(this.#gateway, notePath, { intent, spentUsd }, fileId, headers));
  }

  async *#linesToSend(): AsyncGenerator<string> {
    const { output, retryFailed, limit = Infinity } = this.#flags;
    const results = await readOutput(output);
    let counted = 0;
    for await (const group of this.#input.lines()) {
      this.#signal.throwIfAborted();
      const lines = (retryFailed ? group.filter((line) => results.spanOf(line)?.failed) : group).slice(
        0,
        limit - counted,
      );
      counted += lines.length;
      const wanted = lines.filter((line) => retryFailed || !results.spanOf(line));
      if (wanted.length > 0) yield wanted.map(({ digest, url, body }) => `${lineText(digest, url, body)}\n`).join('');
      if (counted >= limit) return;
    }
  }

  async #collect(batch: RemoteBatch): Promise<Summary> {
    const { output } = this.#flags;
    const download = `${output}.part`;
    this.current = batch;
    await batch.follow(this.#signal);
    this.current = undefined;
    this.deadEnd = batch.deadEnd?.message ?? (batch.status === 'expired' ? 'The window has ended.' : undefined);
    await writeWhole(download, batch.results());
    const summary = await writeOutput(output, this.#input, download);
    await rm(download);
    await batch.forget();
    if (batch.faults) throw new Error(describeFaults('the lines that were sent', batch.faults));
    return summary;
  }
}

/** Resolves to the exit code. */
export async function runBatch(path: string, flags: RunFlags): Promise<number> {
  const { input, digest } = await openInput(path, flags);
  await checkPaths(path, flags.output);
  const gateway = await openGateway(flags, true);
  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interruption.abort());
  const run = new BatchRun(gateway, input, flags, interruption.signal);
  try {
    const summary = await run.run(JSON.stringify([digest, termHeaders(flags), flags.limit, flags.retryFailed]));
    if (run.deadEnd) console.error(printable(`Stopped. ${run.deadEnd}`));
    console.log(summary.text(flags.output, flags.limit !== undefined && !run.deadEnd));
    const leftOnPurpose = !run.deadEnd && (flags.limit !== undefined || flags.retryFailed);
    return summary.failed > 0 || (summary.missing > 0 && !leftOnPurpose) ? 1 : 0;
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
    await run.current?.order('pause');
    console.error('Paused. Run the same command to go on.');
    return INTERRUPTED;
  } finally {
    await gateway.stop();
  }
}
