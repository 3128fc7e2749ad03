// How quickly the System API answers over a long decision log, and how long requests wait meanwhile.
// Usage: npx tsc && npx tsx test/bench/accounts.ts [DECISIONS]
import { randomUUID } from 'node:crypto';
import { appendFile, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { rotateDecisions } from '../../libs/accounts/segments.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { startRedis } from '../../libs/setup/redis.ts';
import { Gateway } from '../support/gateway.ts';
import { until } from '../support/until.ts';

const DECISIONS = Number(process.argv[2] ?? 1_000_000);
const CLIENTS = 10_000;
const SPAN_MS = 29 * 86_400_000;

function decision(n: number) {
  const route = n % 4 === 0 ? 'acme/big' : `local/model-${n % 3}`;
  return {
    time: new Date(Date.now() - SPAN_MS * (1 - n / DECISIONS)).toISOString(),
    client: n === 5 ? 'rare' : `client-${n % 50}`,
    endpoint: '/v1/chat/completions',
    requested: 'auto',
    profile: 'auto',
    rule: 'everything else',
    task: 'code',
    difficulty: 'easy',
    route,
    status: 200,
    prompt_tokens: 500 + (n % 997),
    completion_tokens: n % 613,
    latency_ms: n % 2003,
    id: randomUUID(),
    attempts: [{ route, result: 'answered', waited_ms: n % 7, took_ms: n % 1999 }],
    tags: [`team=${n % 7}`],
  };
}

const redisDir = await mkdtemp(join(tmpdir(), 'turnout-bench-'));
const redis = await startRedis({ ...readSettings({}, process.env), dataDir: redisDir }, console.log);
const clients = Object.fromEntries(Array.from({ length: CLIENTS }, (_, n) => [`client-${n}`, {}]));
const gateway = await Gateway.start({ redisUrl: redis.url, layout: [['control']], clients });
try {
  await gateway.processes[0]!.stop();
  const oldest = decision(0);
  for (let from = 0; from < DECISIONS; from += 10_000) {
    const lines = Array.from(
      { length: 10_000 },
      (_, n) => `${JSON.stringify(from + n ? decision(from + n) : oldest)}\n`,
    );
    await appendFile(join(gateway.dataDir, 'decisions.jsonl'), lines.join(''));
    await rotateDecisions(gateway.dataDir);
  }
  const { url } = await gateway.spawn(['control']);
  const archive = join(gateway.dataDir, 'decisions');

  /** `/health` is answered by the thread that serves requests. */
  const measure = async (what: string, work: () => Promise<unknown>) => {
    const began = performance.now();
    let tookMs: number | undefined;
    const working = work().finally(() => {
      tookMs = performance.now() - began;
    });
    let longestMs = 0;
    while (tookMs === undefined) {
      const asked = performance.now();
      await (await fetch(`${url}/health`)).text();
      longestMs = Math.max(longestMs, performance.now() - asked);
      await delay(2);
    }
    await working;
    console.log(
      `${what.padEnd(36)} ${tookMs.toFixed(0).padStart(6)} ms, longest wait of a request ${longestMs.toFixed(0)} ms`,
    );
  };
  const call = (method: string, path: string, body?: object) => async () => {
    const response = await gateway.system(method, path, body);
    if (!response.ok) throw new Error(await response.text());
    await response.arrayBuffer();
  };

  await (await fetch(`${url}/health`)).text();
  await measure('count and compress them all', () =>
    until(
      'all are compressed',
      async () => (await readdir(archive)).every((name) => !name.endsWith('.jsonl')),
      600_000,
    ),
  );
  const from = oldest.time.slice(0, 10);
  for (const path of [
    '/status',
    '/router/stats',
    `/usage?by=day,client&from=${from}`,
    '/decisions',
    '/decisions?client=rare',
  ]) {
    await measure(path.replace(/&.*/, ''), call('GET', path));
  }
  await measure('the oldest decision by its id', call('GET', `/decisions/${oldest.id}`));
  const sizes = await Promise.all((await readdir(archive)).map(async (name) => (await stat(join(archive, name))).size));
  console.log(
    `${sizes.length / 2} segments of 50 MiB take ${(sizes.reduce((a, b) => a + b, 0) / 2 ** 20).toFixed(1)} MiB`,
  );
} finally {
  await gateway.stop();
  await redis.stop();
  await rm(redisDir, { recursive: true, force: true });
}
