import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../../libs/common/package-path.ts';
import { program } from '../../support/programs.ts';
import { ANSWER_WORDS, type Case, STREAM_CHUNKS } from './cases.ts';
import { newText, SENTENCES, sourcePieces } from './texts.ts';

/** Something that takes Chat Completions. */
export interface Contender {
  name: string;
  /** Ends in `/v1`. */
  url: string;
  headers: string[];
  models: Partial<Record<Case['model'], string>>;
}

export interface Run {
  requests: number;
  seconds: number;
  failed: number;
  medianMs?: number;
  /** Of the whole machine: the gateway, Redis, the upstream and the load. */
  cpuMs: number;
}

const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

export async function withCpu(run: () => Promise<Omit<Run, 'cpuMs'>>): Promise<Run> {
  const before = busyMs();
  return { ...(await run()), cpuMs: busyMs() - before };
}

/** wrk reads only the status, and would count a stream that breaks off with an error as a whole one. */
export async function checkAnswer({ name, url, headers, models }: Contender, { shape, model }: Case): Promise<void> {
  const stream = shape === 'stream';
  const messages = [{ role: 'user', content: newText() }];
  const response = await fetch(`${url}/chat/completions`, {
    method: 'POST',
    headers: ['Content-Type: application/json', ...headers].map((line) => line.split(/:(.*)/, 2) as [string, string]),
    body: JSON.stringify({ model: models[model], max_tokens: 1000, stream, messages }),
  });
  const text = await response.text();
  if (new Set(text.match(/ word\d+/g)).size !== (stream ? STREAM_CHUNKS : ANSWER_WORDS)) {
    throw new Error(`${name} did not pass on the upstream's whole answer: ${response.status} ${text.slice(-300)}`);
  }
}

/** Readies wrk, with its texts in `dir`. */
export async function openLoad(dir: string) {
  const wrk = await program('wrk');
  const files = Object.entries({ sentences: SENTENCES, sources: sourcePieces() }).map(async ([name, texts]) => {
    await writeFile(join(dir, name), texts.map((text) => JSON.stringify(text).slice(1, -1)).join('\n'));
    return join(dir, name);
  });
  const texts = await Promise.all(files);
  return ({ url, headers, models }: Contender, { shape, model, connections }: Case, seconds: number): Promise<Run> =>
    withCpu(async () => {
      const { stdout } = await promisify(execFile)(wrk, [
        ...['--threads=1', `--connections=${connections}`, `--duration=${seconds}s`, '--timeout=30s'],
        ...headers.flatMap((header) => ['--header', header]),
        ...['--script', packagePath('test/bench/gateways/requests.lua'), `${url}/chat/completions`, '--'],
        ...[shape, models[model]!, ...texts, `${randomInt(2 ** 31)}`],
      ]);
      return JSON.parse(stdout.trim().split('\n').at(-1)!);
    });
}
