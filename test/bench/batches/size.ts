import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { splitLines } from '../../../libs/batch/split-lines.ts';
import { packagePath } from '../../../libs/common/package-path.ts';
import { Gateway as Api } from '../../../services/cli/batch/gateway.ts';
import { chatLine, jsonl } from '../../support/batches.ts';
import { keyOf } from '../../support/config-folder.ts';
import { Gateway } from '../../support/gateway.ts';
import { newText } from '../gateways/texts.ts';
import { cpuMs, peakMb, redisPid } from './watch.ts';

interface Size {
  lines: number;
  /** Of each prompt, up to about 2,000. */
  bytes: number;
}

const LINES_AT_ONCE = 500;

async function* file({ lines, bytes }: Size): AsyncGenerator<string> {
  const texts = Array.from({ length: 997 }, () => newText().slice(0, bytes));
  for (let from = 0; from < lines; from += LINES_AT_ONCE) {
    const ids = Array.from({ length: Math.min(LINES_AT_ONCE, lines - from) }, (_, n) => from + n);
    yield jsonl(ids.map((id) => chatLine(id, 'acme/big', {}, `${id}. ${texts[id % texts.length]}`)));
  }
}

async function measure(gateway: Gateway, size: Size) {
  const api = new Api(gateway.url, keyOf('app'));
  const { pid } = gateway.processes[0]!;
  const input_file_id = await api.upload(file(size));
  const [began, cpuBefore] = [performance.now(), cpuMs(pid)];
  const asked = JSON.stringify({ input_file_id, endpoint: '/v1/chat/completions' });
  let batch = await api.call<any>('POST', '/batches', asked);
  const stages: Record<string, number> = {};
  for (let last = began; !batch.status.endsWith('ed'); last = performance.now()) {
    const { status } = batch;
    await sleep(100);
    batch = await api.call('GET', `/batches/${batch.id}`);
    stages[status] = (stages[status] ?? 0) + (performance.now() - last) / 1000;
  }
  const seconds = (performance.now() - began) / 1000;
  const cpuMicrosPerLine = ((cpuMs(pid) - cpuBefore) * 1000) / size.lines;

  let inOrder = 0;
  for await (const lines of splitLines(await api.stream('GET', `/files/${batch.output_file_id}/content`))) {
    for (const { number, bytes } of lines) inOrder += Number(bytes.includes(`"custom_id":"${number - 1}"`));
  }
  const peaks = gateway.processes.map((process) => peakMb(process.pid));
  return { inOrder, seconds, stages, linesPerSecond: size.lines / seconds, cpuMicrosPerLine, peakMb: peaks };
}

/** All roles in one process, from the batch's creation to its end. `npm run bench -- batch` sets it beside a peer. */
export async function rate(redisUrl: string, size: Size) {
  const upstream = fork(packagePath('test/bench/gateways/upstream.ts'), ['0']);
  try {
    const url = `http://127.0.0.1:${(await once(upstream, 'message'))[0]}`;
    const providers = { acme: { upstream: { url }, provider_batch: false } };
    const gateway = await Gateway.start({
      redisUrl,
      providers,
      clients: { app: { budget: { daily_usd: 100_000 } } },
    });
    const figures = await measure(gateway, size).finally(() => gateway.stop());
    return { ...figures, redisPeakMb: peakMb(await redisPid(redisUrl)) };
  } finally {
    upstream.disconnect();
  }
}

export async function scale(redisUrl: string, size: Size) {
  const small = await rate(redisUrl, size);
  const large = await rate(redisUrl, { ...size, lines: size.lines * 10 });
  const timeRatio = large.seconds / small.seconds;
  const met =
    large.inOrder === size.lines * 10 && timeRatio <= 12 && Math.max(...large.peakMb) < 400 && large.redisPeakMb < 200;
  return { small, large, timeRatio, met };
}
