import { expect, test } from 'vitest';
import { installed } from '../../../test/support/gguf.ts';
import { machineWith } from '../../../test/support/machines.ts';
import { type Trial, workloadSchema } from '../views.ts';
import { advicePrompt, readAdvice } from './advice.ts';
import { beats, speedOf } from './noise.ts';
import { optimize, type Search } from './search.ts';
import { planSetup, type Tuned } from './subject.ts';

function tunedOn(gib: number, fields = {}): Tuned {
  const model = installed('m', 16, fields);
  return { model, installed: [model], files: { models: {}, hardware: {} }, machine: machineWith(gib), backend: 'cuda' };
}

async function search(
  speedOfCommand: (command: string) => number,
  { tuned = tunedOn(80), ...rest }: Partial<Search> = {},
) {
  const trials: Trial[] = [];
  const measure: Search['measure'] = async ({ args }) => {
    const score = { mean: speedOfCommand(args.join(' ')), deviation: 2 };
    return { score, prompt: score, output: score };
  };
  const best = await optimize(
    { tuned, trials, measure, workload: workloadSchema.parse({}), signal: new AbortController().signal, ...rest },
    planSetup(tuned, { change: {}, backend: 'cuda' })!,
  );
  return { best, trials, stages: trials.map(({ stage }) => stage).join(' ') };
}

test.each([
  [[104, 104, 104], [100, 100, 100], true],
  [[102, 102, 102], [100, 100, 100], false],
  [[105, 110, 115], [100, 100, 100], false],
  [[110, 110, 110], [95, 100, 105], false],
])('%j against %j wins: %s', (challenger, holder, wins) => {
  expect(beats(speedOf(challenger), speedOf(holder))).toBe(wins);
});

test('wins add up from stage to stage, and a gain within the noise is left', async () => {
  const { best, stages } = await search(
    (command) =>
      100 +
      20 * +command.includes('Vulkan') +
      5 * +command.includes('q8_0') +
      30 * +command.includes('ubatch-size 1024'),
  );
  expect(stages).toBe('baseline backend kv_cache batch batch batch verify verify');
  expect(best).toEqual({ backend: 'vulkan', change: { batch: 2048, ubatch: 1024 }, gain: 0.5 });
});

test('a win that does not repeat is dropped', async () => {
  let runs = 0;
  const { best, stages } = await search(() => (++runs === 2 ? 150 : 100));
  expect([best, stages.endsWith('verify verify')]).toEqual([undefined, true]);
});

test('a candidate that fails is passed over, but a baseline that fails ends the search', async () => {
  const failing = (word: string) => (command: string) => {
    if (command.includes(word)) throw new Error('out of memory');
    return 100;
  };
  expect((await search(failing('Vulkan'))).trials[1]).toMatchObject({ error: 'out of memory', kept: false });
  await expect(search(failing('CUDA'))).rejects.toThrow('out of memory');
});

test('speed is not bought with context', async () => {
  const { best } = await search((command) => (command.includes('--ubatch-size 2048') ? 500 : 100), {
    tuned: tunedOn(24),
  });
  expect(best).toBeUndefined();
});

test('for throughput the context is divided, down to 8,192 tokens', async () => {
  const workload = workloadSchema.parse({ profile: 'throughput' });
  const speed = (command: string) => 100 + 10 * Number(/--parallel (\d+)/.exec(command)?.[1] ?? 0);
  expect((await search(speed, { tuned: tunedOn(24), workload })).best?.change).toEqual({ parallel: 4 });
});

test('experts move to RAM where the model does not fit', async () => {
  const speed = (command: string) => (command.includes('--n-cpu-moe 16') ? 200 : 100);
  expect((await search(speed, { tuned: tunedOn(12, { expert_count: 8 }) })).best?.change).toEqual({
    moe: { cpu_layers: 16 },
  });
});

test('advice is measured only where it is valid, and never reaches the command line', async () => {
  const answer =
    'Try [these]:\n```json\n[{"ubatch": 768, "args": ["--threads", "9"]}, {"ubatch": 3}, {"moe": {"cpu_layers": 2}}]\n```';
  const { trials } = await search(() => 100, { advise: async () => readAdvice(answer) });
  expect(trials.filter(({ stage }) => stage === 'advisor').map(({ change }) => change)).toEqual([{ ubatch: 768 }]);
  expect(readAdvice(JSON.stringify(Array(9).fill({})))).toHaveLength(6);
  expect(() => readAdvice('No idea.')).toThrow('not a JSON list');
});

test('the advisor is told no path', async () => {
  const tuned = tunedOn(24);
  tuned.files.models.m = { args: ['--lora', '/models/private'] };
  const failed: Trial = {
    stage: 'batch',
    change: {},
    backend: 'cuda',
    kept: false,
    error: 'cannot load /models/m.gguf',
  };
  expect(advicePrompt(tuned, workloadSchema.parse({}), [failed])).not.toContain('/models');
});
