import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { chatLine, jsonl, parseJsonl } from '../support/batches.ts';
import { keyOf } from '../support/config-folder.ts';
import { cleanEnv, TURNOUT } from '../support/turnout-process.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';
import { startNode } from '../upstreams/node.ts';

const scene = useGateway({
  layout: [['ingress', 'router', 'executor', 'batcher', 'control']],
  node: { slots: 4 },
  acme: { provider_batch: false },
});
const prompts = (count: number) => Array.from({ length: count }, (_, n) => ({ prompt: `Question ${n}` }));

async function job(name: string, content: string, env: object = {}) {
  const { gateway } = scene;
  const [input, output] = [join(gateway.home, `${name}.jsonl`), join(gateway.home, `${name}.out.jsonl`)];
  await writeFile(input, content);
  const start = (...args: string[]) => {
    const reach = { TURNOUT_API_URL: gateway.url, TURNOUT_CLIENT_KEY: keyOf('app'), TURNOUT_MODELS_DEV_URL: 'off' };
    const child = spawn(process.execPath, [TURNOUT, 'batch', ...args, input], {
      env: { ...cleanEnv(), ...reach, ...env },
    });
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      ended.then(([[code], out, err]) => ({ code, out, err })),
      { child },
    );
  };
  const results = async () => parseJsonl(await readFile(output, 'utf8'));
  return { input, output, start, results, run: (...args: string[]) => start('run', '-o', output, ...args) };
}

test.concurrent('every form of line is tried, finished and retried, and nothing is sent twice', async () => {
  const { node, provider } = scene;
  const anthropic = {
    custom_id: 'a',
    params: { model: 'small', max_tokens: 2, messages: [{ role: 'user', content: 'Hi' }] },
  };
  const lines = [
    { prompt: 'Hi', gold: 'hush' },
    anthropic,
    chatLine('o', 'acme/big'),
    { id: 7, messages: [{ role: 'user', content: 'Hi' }] },
  ];
  const { run, start, results, input, output } = await job(
    'forms',
    `\uFEFF${jsonl(lines).replaceAll('\n', '\r\n\r\n').trimEnd()}`,
  );

  const plan = await start('plan');
  expect(plan.out).toMatch(/local\/small +3 +75% .*\nacme\/big +1 +25% +\$0\.0\d+ to \$0\.001/);
  expect(await run('--limit', '1')).toMatchObject({ code: 0, err: expect.stringContaining('not sent: gold') });
  expect([node.calls.length, provider.calls.length]).toEqual([1, 0]);

  provider.next({ error: { status: 400 } });
  const second = await run();
  expect(second).toMatchObject({ code: 1, out: expect.stringContaining('3 answered, 1 failed, 1 cut off') });
  const third = await run('--retry-failed');
  expect(third).toMatchObject({ code: 0, out: expect.stringMatching(/acme\/big +1 +\$0\.0.*you saved/s) });
  expect([node.calls.length, provider.calls.length]).toEqual([3, 2]);
  expect(await results()).toMatchObject([
    { custom_id: 'line-1', text: 'Hello from small.' },
    { custom_id: 'a', result: { type: 'succeeded', message: { stop_reason: 'max_tokens' } } },
    { custom_id: 'o', response: { status_code: 200 }, error: null },
    { custom_id: '7' },
  ]);
  expect((await scene.gateway.openai().files.list()).data).toEqual([]);

  // The first line moves down, and gets a twin that needs an answer of its own.
  await writeFile(input, jsonl([{ prompt: 'New' }, anthropic, { prompt: 'Hi' }, { prompt: 'Hi' }]));
  expect((await run()).out).toContain(`kept as ${output}.old`);
  expect(node.calls.length).toBe(5);
  expect((await results()).map(({ custom_id }) => custom_id)).toEqual(['line-1', 'a', 'line-3', 'line-4']);
});

test.concurrent('a bad line is named, and nothing is sent', async () => {
  const { run, input } = await job('bad', '{"prompt":"Unsent"}\n\n{"prompt":\n{"question":"Hi"}\n');
  const { code, err } = await run();
  expect(code).toBe(1);
  expect(err).toMatch(new RegExp(`${input}:3: The line is not valid JSON.*\n${input}:4: The line needs one of`));
  expect(JSON.stringify(scene.node.calls.map(({ json }) => json))).not.toContain('Unsent');
});

test.concurrent('it starts a gateway, and resumes after Ctrl-C and a crash', { timeout: 90_000 }, async (context) => {
  const { gateway } = scene;
  const node = await startNode({ preload: ['small'], slots: 4, script: { delayMs: 100 } });
  context.onTestFinished(() => node.close());
  const alone = {
    TURNOUT_API_URL: '',
    TURNOUT_CLIENT_KEY: '',
    TURNOUT_LISTEN: '127.0.0.1:0',
    TURNOUT_LEASE_SECONDS: '2',
  };
  const home = { TURNOUT_HOME: join(gateway.home, 'own'), TURNOUT_LLAMA_SWAP_URL: node.url };
  const { run, results, output } = await job('resumed', jsonl(prompts(80)), { ...alone, ...home });

  for (const [signal, calls, code] of [
    ['SIGINT', 8, 130],
    ['SIGKILL', 50, null],
  ] as const) {
    const running = run('--model', 'small');
    await node.arrived(calls);
    running.child.kill(signal);
    expect((await once(running.child, 'exit'))[0]).toBe(code);
  }
  expect(await run('--model', 'small')).toMatchObject({ code: 0, err: expect.stringContaining('Resuming') });
  expect((await results()).map(({ custom_id }) => custom_id)).toEqual(prompts(80).map((_, n) => `line-${n + 1}`));
  expect(node.calls.length).toBeLessThanOrEqual(80 + 12);
  expect(existsSync(`${output}.batch`)).toBe(false);
});

test('the operator pauses any batch, and an edit after Ctrl-C loses no answer and renews no --max-usd', async () => {
  const { gateway, provider } = scene;
  const before = provider.calls.length;
  const isStuck = ({ json }: { json: any }) => json.messages[0].content === 'Stuck';
  provider.script = (call) => (isStuck(call) ? { error: { status: 503 } } : {});
  const { run, input, output, results } = await job('watched', jsonl([...prompts(3), { prompt: 'Stuck' }]));
  const options = ['--model', 'acme/big', '--max-tokens', '10', '--max-usd', '1'];
  const running = run(...options);
  const list = async () => ((await (await gateway.system('GET', '/batches?open=true')).json()) as any).batches;
  const { id } = await until('three are answered', async () => (await list()).find((one: any) => one.succeeded === 3));
  expect(await (await gateway.system('POST', `/batches/${id}/pause`)).json()).toMatchObject({
    client: 'app',
    paused: { code: 'paused' },
  });
  expect(await (await gateway.system('POST', `/batches/${id}/resume`)).json()).not.toMatchObject({
    paused: { code: 'paused' },
  });
  running.child.kill('SIGINT');
  expect((await running).code).toBe(130);

  await writeFile(input, jsonl(prompts(4).slice(1)));
  expect(await run(...options)).toMatchObject({ code: 0 });
  expect(provider.calls.slice(before).filter((call) => !isStuck(call))).toHaveLength(4);
  expect(await results()).toHaveLength(3);
  expect(parseJsonl(await readFile(`${output}.old`, 'utf8')).filter(({ error }) => !error)).toHaveLength(3);
  const [second, first] = (await gateway.openai().batches.list()).data as any[];
  expect(second.turnout.max_usd).toBeCloseTo(1 - first.turnout.cost_usd, 9);
});

test('a trial that its budget stops is a failure', async () => {
  const { run } = await job('stopped', jsonl(prompts(3)));
  const { code, out, err } = await run('--model', 'acme/big', '--limit', '2', '--max-usd', '0.000001');
  expect(err).toContain('Stopped.');
  expect(out).not.toContain('--limit');
  expect(code).toBe(1);
});
