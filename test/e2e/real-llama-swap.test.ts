import { execFile, spawnSync } from 'node:child_process';
import { readFile, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { parseNodeFiles } from '../../libs/config/node-files.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { readFacts } from '../../libs/llama/gguf/read.ts';
import { detectMachine } from '../../libs/llama/hardware/detect.ts';
import { cacheBytesPerToken } from '../../libs/llama/plan/fit.ts';
import { planNode } from '../../libs/llama/plan/plan.ts';
import { startChild } from '../../libs/setup/child.ts';
import { findFreePort, isHealthy, LLAMA_SERVER } from '../../libs/setup/llama-server.ts';
import { ensureProgram } from '../../libs/setup/program.ts';
import { ensureStarterModel } from '../../libs/setup/starter-model.ts';
import { Gateway } from '../support/gateway.ts';
import { installed } from '../support/gguf.ts';
import { joinNode, turnoutModels } from '../support/managed-node.ts';
import { answerOf } from '../support/use-gateway.ts';
import { SimulatedHub } from '../upstreams/hub.ts';

const settings = readSettings({}, process.env);
const hasLlamaSwap = spawnSync('llama-swap', ['--version']).status === 0;
let llamaServer: string;
let gguf: string;

beforeAll(async () => {
  llamaServer = await ensureProgram(LLAMA_SERVER, settings.programsDir, console.log);
  gguf = await ensureStarterModel(settings, console.log);
}, 600_000);

test('llama-server takes the flags of every field, or the plan names the one that it lacks', async () => {
  const { files } = parseNodeFiles({
    'hardware.yaml': 'backend: cpu',
    'models.yaml': `
      all:
        { ctx_size: 512, parallel: 2, batch: 64, ubatch: 32, kv_cache: { type_k: q8_0, type_v: q4_0 },
          sampling: { repeat_penalty: 1.1, presence_penalty: -1 }, reasoning: { var: thinking, value: off },
          moe: { cpu_layers: 2 }, args: [--threads, 1],
          speculative: { types: [draft-simple, ngram-mod], draft_model: embed, draft_max: 8, draft_min: 1,
            ngram_mod_min: 2, ngram_mod_max: 8 } }
      embed: { embedding: true, moe: { cpu_layers: -1 } }
      cached: { moe: { cpu_layers: 1, cache_mib: 64 } }`,
  });
  const fields = { expert_count: 4, 'tokenizer.chat_template': '{{ thinking }}' };
  const models = Object.keys(files!.models).map((id) => installed(id, 1, fields));
  const plan = planNode(files!, models, await detectMachine(llamaServer, process.env, []));
  // It reads its arguments in order, so it gets as far as the last only if it takes all the others.
  const start = (args: string[]) => promisify(execFile)(llamaServer, [...args, '--version']);
  for (const { args } of plan.models) await start(args);
  expect(plan.models).not.toEqual([]);
  for (const { cause } of plan.faults)
    await expect(start(cause.split('lacks ')[1]!.split(' '))).rejects.toThrow(/invalid|unknown/);
});

test.each(['f16', 'q8_0'] as const)('the %s cache is as large as llama-server says', async (type) => {
  const log = join(tmpdir(), `turnout-kv-${process.pid}-${type}.log`);
  onTestFinished(() => rm(log));
  const port = await findFreePort();
  const args = `-c 4096 -t 1 -ctk ${type} -ctv ${type} --no-warmup -v --host 127.0.0.1 --port ${port}`.split(' ');
  const isReady = () => isHealthy(`http://127.0.0.1:${port}`);
  const spec = { program: llamaServer, args: ['-m', gguf, '--log-file', log, ...args], isReady, stopGraceMs: 5000 };
  await (await startChild(spec, console.log)).stop();
  const loggedMib = Number(/kv_cache\w*: size = *([\d.]+) MiB/.exec(await readFile(log, 'utf8'))?.[1]);
  const perToken = cacheBytesPerToken(await readFacts([gguf]), { type_k: type, type_v: type });
  expect((4096 * perToken) / 2 ** 20).toBeCloseTo(loggedMib, 1);
});

test.runIf(hasLlamaSwap)('llama-swap serves a pulled model through the fleet', { timeout: 180_000 }, async () => {
  const hub = await new SimulatedHub().listen();
  hub.repos['acme/tiny'] = { files: { 'Tiny-Q8_0.gguf': await readFile(gguf) } };
  const gateway = await Gateway.start({ redisUrl: inject('redisUrl') });
  onTestFinished(() => gateway.stop().finally(() => hub.close()));
  await joinNode(gateway, 'cpu', {
    HF_ENDPOINT: hub.url,
    PATH: [dirname(llamaServer), process.env.PATH].join(delimiter),
  });
  expect(await turnoutModels(gateway, 'pull acme/tiny:Q8_0')).toContain('"tiny-q8_0"');

  await symlink(gguf, join(gateway.home, 'cpu/models', `it's "#1"; $(id) \\ vectors.gguf`));
  const small = { ctx_size: 512, args: ['--threads', '1', '--no-warmup'] };
  await gateway.system('PUT', '/models/tiny-q8_0', small);
  await gateway.system('PUT', '/models/it-s-1-id-vectors', {
    ctx_size: 1024,
    embedding: true,
    args: [...small.args, '--pooling', 'mean'],
  });
  await gateway.settled();

  const answer = await gateway.chat('auto', 'What is the capital of France?', { temperature: 0, max_tokens: 12 });
  expect(await answerOf(answer)).toContain('Paris');
  const { data } = await gateway.openai().embeddings.create({ model: 'it-s-1-id-vectors', input: 'cat '.repeat(520) });
  expect(data[0]!.embedding).toHaveLength(576);
  await expect
    .poll(() => turnoutModels(gateway, 'list'), { timeout: 20_000 })
    .toMatch(/vectors +loaded.*\ntiny-q8_0 +loaded/);
  expect(await turnoutModels(gateway, 'benchmark tiny-q8_0 --prompt-tokens 8 --output-tokens 2 --runs 3')).toContain(
    'tokens/s',
  );

  await gateway.system('PUT', '/models/tiny-q8_0', { args: ['--threads', 'many'] });
  await gateway.settled();
  expect((await gateway.chat('tiny-q8_0')).ok).toBe(false);
  await expect
    .poll(() => turnoutModels(gateway, 'list'), { timeout: 20_000 })
    .toMatch(/tiny-q8_0 failed to load: .*--threads/);
});
