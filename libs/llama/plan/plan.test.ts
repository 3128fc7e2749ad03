import { describe, expect, test } from 'vitest';
import { GIB, installed } from '../../../test/support/gguf.ts';
import { machineWith } from '../../../test/support/machines.ts';
import { formatIssue } from '../../config/load.ts';
import { parseNodeFiles } from '../../config/node-files.ts';
import { planNode } from './plan.ts';
import { presetsOf } from './presets.ts';
import { swapConfig } from './swap-config.ts';

const chat = installed('m', 16);
const embedder = installed('e', 1, { pooling_type: 1, block_count: 4, 'attention.causal': false });

function plan(settings = '', { models = [chat], gpus = [24], hardware = '' } = {}) {
  const { files, errors } = parseNodeFiles({ 'models.yaml': `m: {${settings}}`, 'hardware.yaml': hardware });
  expect(errors).toEqual([]);
  const result = planNode(files!, models, machineWith(...gpus));
  const m = result.models.find(({ served }) => served.id === 'm')!;
  return { ...result, m, command: m?.args.join(' '), said: result.faults.map(formatIssue) };
}

describe('the context', () => {
  // 0.92 x 24 GiB less 16 GiB of weights leaves 6.08 GiB. A token takes 139,264 bytes, 86,016 at q8_0, 53,248 at q4_0.
  test.each([
    ['', 24, 45_056, 'f16'],
    ['', 80, 131_072, 'f16'],
    ['parallel: 2', 80, 262_144, 'f16'],
    ['parallel: 3', 24, 3 * 12_288, 'f16'],
    ['fit: context', 80, 131_072, 'f16'],
    ['fit: context', 32, 131_072, 'q8_0'],
    ['fit: context', 24, 118_784, 'q4_0'],
    ['fit: context, ctx_size: 60000', 24, 60_000, 'q8_0'],
    ['fit: context, kv_cache: {type_k: q8_0, type_v: q8_0}', 24, 73_728, 'q8_0'],
    ['ctx_size: 100000', 24, 100_000, 'f16'],
    ['ubatch: 2048', 24, 36_864, 'f16'],
    ['', 8, 4096, 'f16'],
    ['', 0, undefined, 'f16'],
  ])('of {%s} on %d GiB is %s tokens of %s', (settings, gib, ctx_size, type_k) => {
    expect(plan(settings, { gpus: [gib] }).m.fit).toMatchObject({ ctx_size, type_k });
  });

  test('is divided by `parallel`, and otherwise shared', () => {
    expect(plan('parallel: 3').m.served).toMatchObject({ context: 12_288, slots: 3 });
    expect(plan().m.served).toMatchObject({ context: 45_056, poolTokens: 45_056, slots: 4 });
    expect(plan('ctx_size: 200000').m.served.context).toBe(131_072);
  });

  test('grows with experts in RAM, and shrinks with a draft or an embedding model', () => {
    const moe = { models: [installed('m', 16, { expert_count: 8 })] };
    expect(plan('moe: {cpu_layers: 8}', moe).m.fit.ctx_size).toBe(73_728);
    expect(plan('moe: {cpu_layers: -1}', moe).m.fit.ctx_size).toBe(131_072);
    const drafted = 'speculative: {types: [draft-simple], draft_model: d}';
    expect(plan(drafted, { models: [chat, installed('d', 1)] }).m.fit.ctx_size).toBe(28_672);
    expect(plan('', { models: [chat, embedder] }).m.fit.ctx_size).toBe(28_672);
  });

  test('on a CPU is fitted to RAM, and a model that is too large gets a warning', () => {
    expect(plan('', { gpus: [], models: [installed('m', 8)] }).m.fit).toMatchObject({
      ctx_size: 28_672,
      room_bytes: 12 * GIB,
    });
    expect(plan('', { gpus: [8] }).warnings).toEqual([
      expect.stringContaining('m needs about 16.5 GiB and has 7.4 GiB'),
    ]);
  });
});

describe('placement', () => {
  const two = { gpus: [24, 12], hardware: 'gpus: [0, 1]' };
  test.each([
    ['', { gpus: [] }, '--device none --ctx-size'],
    ['', { gpus: [24, 12] }, '--device CUDA0 --split-mode none'],
    ['', { gpus: [24, 12], hardware: '{backend: vulkan, gpus: [1]}' }, '--device Vulkan1 '],
    ['', { gpus: [24, 12], hardware: '{backend: cpu, gpus: [1]}' }, '--device none '],
    ['', two, '--device CUDA0,CUDA1 --split-mode layer --tensor-split 0.667,0.333 --ctx-size 131072'],
    ['split_mode: row, tensor_split: [1, 1]', two, '--split-mode row --tensor-split 0.5,0.5 --ctx-size 45056'],
    ['layout: "gpu:0", split_mode: row', { ...two, hardware: 'gpus: [1, 0]' }, '--device CUDA1 --split-mode none'],
  ])('of {%s} on %j', (settings, options, flags) => {
    expect(plan(settings, options).command).toContain(flags);
  });

  test('under `pin`, each GPU holds a model, unless one spans them', () => {
    const models = [chat, installed('a', 10), installed('b', 8), installed('c', 4), embedder];
    const result = plan('layout: span', { models, gpus: [24, 24], hardware: '{gpus: [0, 1], layout: pin}' });
    expect(result.models.map(({ gpus }) => gpus)).toEqual([[0], [1], [1], [0], [0, 1]]);
    const { routing }: any = swapConfig(result.models, 'llama-server', 1);
    expect(routing.router.settings.matrix.sets.together).toBe('(m4 | ((m0) & (m1 | m2))) & (((m3)))');
  });
});

describe('flags', () => {
  test.each([
    [
      'preset: writing, sampling: {top_k: 0, repeat_penalty: 1.1}',
      '--temp 0.8 --top-k 0 --top-p 0.9 --min-p 0.05 --repeat-penalty 1.1',
    ],
    ['sampling: {presence_penalty: -1}', '--presence-penalty -1'],
    ['kv_cache: {type_v: q8_0}', '--ctx-size 53248 --cache-type-v q8_0'],
    ['ubatch: 4096', '--ubatch-size 4096 --batch-size 4096'],
    ['reasoning: {var: enable_thinking, value: off}', '--chat-template-kwargs {"enable_thinking":false}'],
    ['reasoning: {var: reasoning_effort, value: low}', '--chat-template-kwargs {"reasoning_effort":"low"}'],
    ['moe: {cpu_layers: -1}', '--cpu-moe'],
    ['moe: {cpu_layers: 3}', '--n-cpu-moe 3'],
    [
      'speculative: {types: [ngram-mod, draft-simple], draft_model: d, draft_max: 8, draft_min: 0}',
      '--spec-type ngram-mod,draft-simple --spec-draft-model /models/d.gguf --spec-draft-n-max 8 --spec-draft-n-min 0 --device-draft CUDA0',
    ],
    ['args: [--threads, "-1"]', '--threads -1'],
  ])('of {%s}', (settings, flags) => {
    const template = '{% if enable_thinking and reasoning_effort == "low" %}';
    const models = [installed('m', 16, { expert_count: 8, 'tokenizer.chat_template': template }), installed('d', 1)];
    expect(plan(settings, { models }).command).toContain(flags);
  });

  test('an embedding model gets 8,192 tokens in one batch, and no sampling', () => {
    const [model] = plan('', { models: [embedder] }).models;
    expect(model!.args.join(' ')).toMatch(/--ctx-size 8192 --ubatch-size 8192 --batch-size 8192 --embedding$/);
    expect(model!.served.presets).toBeUndefined();
  });

  test.each([
    ['', { pooling_type: 1 }, true],
    ['', { pooling_type: 3 }, false],
    ['embedding: true, args: [--pooling, cls]', {}, true],
    ['args: [--pooling, last]', { pooling_type: 1 }, false],
  ])('with {%s} and %j, an input needs one batch: %s', (settings, fields, whole) => {
    expect(plan(settings, { models: [installed('m', 1, fields)] }).command.includes('--ubatch-size 8192')).toBe(whole);
  });

  test('a path stays one word', () => {
    const { models } = plan('', { models: [{ ...chat, paths: ["/my models/it's #1; $HOME\\.gguf"] }] });
    expect((swapConfig(models, '/my bin/llama-server', 1) as any).models.m.cmd).toContain(
      `'/my bin/llama-server' --model '/my models/it'"'"'s #1; $HOME\\.gguf' `,
    );
  });
});

test.each([
  ['layout: "gpu:1"', 'm.layout: 1 GPU is selected'],
  ['tensor_split: [1, 1]', 'm.tensor_split: 1 GPU is selected'],
  ['moe: {cpu_layers: 2}', 'm.moe: the model has no experts'],
  ['reasoning: {var: reasoning_effort, value: max}', 'does not take this; set reasoning_effort (low, high)'],
  ['reasoning: {var: thinking, value: on}', 'does not take this'],
  ['speculative: {types: [draft-simple], draft_model: m}', 'cannot be its own draft'],
  ['speculative: {types: [draft-simple], draft_model: x}', 'no such model is installed'],
  ['speculative: {types: [draft-dspark], draft_model: d}', 'llama-server lacks --spec-type draft-dspark'],
  ['args: [--turbo]', 'm.args: the installed llama-server lacks --turbo'],
  ['args: [--spec-ngram-size-n, "3"]', 'lacks --spec-ngram-size-n'],
  ['args: [--threads=3]', 'give the flag and its value as two items'],
])('{%s} keeps the model out, and no other', (settings, words) => {
  const template = '{% if reasoning_effort in ["low", "high"] %}';
  const result = plan(settings, {
    models: [installed('m', 1, { 'tokenizer.chat_template': template }), installed('d', 1)],
  });
  expect(result.said).toEqual([expect.stringContaining(words)]);
  expect(result.models.map(({ served }) => served.id)).toEqual(['d']);
});

test('a typed flag that llama-server lacks is named with its field', () => {
  const { said } = plan('moe: {cpu_layers: 1, cache_mib: 64}', { models: [installed('m', 1, { expert_count: 8 })] });
  expect(said).toEqual([expect.stringContaining('m.moe.cache_mib: the installed llama-server lacks --moe-cache-mib')]);
});

test.each([
  ['backend: hip', 'backend: llama-server finds no GPU for hip; choose cuda or vulkan or cpu'],
  ['gpus: [1]', 'gpus: 1 detected'],
])('hardware.yaml with %s is a fault', (hardware, words) => {
  expect(plan('', { hardware })).toMatchObject({
    said: [expect.stringContaining(words)],
    hardware: { backend: 'cuda', gpus: [0] },
  });
});

test('a card that llama-server cannot drive is pointed out', () => {
  const { warnings } = planNode({ models: {}, hardware: {} }, [], { ...machineWith(), vendors: ['amd'] });
  expect(warnings).toEqual([expect.stringContaining("cannot use this machine's amd graphics")]);
});

test.each([
  [{ architecture: 'qwen3' }, [0.6, 20, 0.95, 0], 0.6, [0.8, 0.05]],
  [{ architecture: 'gemma3' }, [1, 64, 0.95, 0], 0.6, [1, 0.05]],
  [{ 'general.name': 'Devstral Small' }, [0.15, 40, 0.95, 0.05], 0.15, [0.8, 0.05]],
  [{ architecture: 'gpt-oss' }, [1, 40, 1, 0.05], 1, [1, 0.05]],
  [{ architecture: 'other' }, [0.8, 40, 0.95, 0.05], 0.6, [0.8, 0.05]],
  [{ architecture: 'qwen3', 'general.sampling.temp': Math.fround(0.7) }, [0.7, 20, 0.95, 0], 0.6, [0.8, 0.05]],
])('the presets of %j', (fields, base, precise, creative) => {
  const { general, coding, agentic, writing } = presetsOf(installed('m', 1, fields).facts);
  expect(Object.values(general)).toEqual(base);
  expect([coding.temperature, agentic.temperature]).toEqual([precise, precise]);
  expect([writing.temperature, writing.min_p]).toEqual(creative);
});
