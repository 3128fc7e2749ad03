import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ggufFile, metadataOf } from '../../../test/support/gguf.ts';
import { factsOf } from './facts.ts';
import { Library } from './library.ts';
import { modelIdOf } from './names.ts';
import { readReasoningControl } from './reasoning.ts';

test.each([
  ['Qwen3-32B-Q4_K_M.gguf', 'qwen3-32b-q4_k_m'],
  ['Big-Q8_0-00001-of-00003.gguf', 'big-q8_0'],
  ['--rm; $(id) `x`:y.GGUF', 'rm-id-x-y'],
  ['__proto__.gguf', 'proto__'],
  ['auto.gguf', 'model-auto'],
  ['模型.gguf', 'model-unnamed'],
])('the id of %s is %s', (name, id) => {
  expect(modelIdOf(`/models/${name}`)).toBe(id);
});

test.each([
  ['{{ messages }} No thinking here.', {}],
  ['{% if enable_thinking is false %}', { toggle: 'enable_thinking' }],
  ['{%- if not thinking is defined %}{% set thinking = false %}', { toggle: 'thinking' }],
  ["{{ message.thinking }}{% if 'thinking' in message %}{# {{ thinking }} #}", {}],
  ['{% set thinking = message.reasoning %}{{ thinking }}', {}],
  ['{% if reasoning_effort is not defined %}{% set reasoning_effort = "medium" %}', { levels: [] }],
  ['{% if reasoning_effort == "low" %}{% elif reasoning_effort != \'high\' %}', { levels: ['low', 'high'] }],
  [
    '{% if enable_thinking %}{% set e = reasoning_effort | default("xhigh") %}{% if e not in ("low", "medium") %}',
    { levels: ['low', 'medium', 'xhigh'], toggle: 'enable_thinking' },
  ],
])('the reasoning control of %s', (template, control) => {
  expect(readReasoningControl(template)).toEqual(control);
});

describe('facts', () => {
  const facts = (fields: Record<string, unknown>) => factsOf(metadataOf(fields), []);

  test('sliding layers come from the architecture, a period or a list', () => {
    const full = (fields: object) =>
      facts({ 'attention.sliding_window': 1024, ...fields }).cacheLayers.filter((layer) => !layer.windowTokens).length;
    expect(full({})).toBe(32);
    expect(full({ architecture: 'gemma3' })).toBe(5);
    expect(full({ 'attention.sliding_window_pattern': 4 })).toBe(8);
    expect(full({ 'attention.sliding_window_pattern': [true, true, false] })).toBe(30);
  });

  test('a hybrid has a cache in some layers and a state in the others', () => {
    const ssm = { 'ssm.conv_kernel': 4, 'ssm.inner_size': 4096, 'ssm.state_size': 128, 'ssm.group_count': 16 };
    const { cacheLayers, recurrentBytes } = facts({ ...ssm, full_attention_interval: 4 });
    expect([cacheLayers.length, recurrentBytes]).toEqual([8, 24 * (3 * 8192 + 128 * 4096) * 4]);
    expect(facts({ 'attention.head_count_kv': [0, 2, 0, 4] }).cacheLayers.map(({ k }) => k)).toEqual([256, 512]);
  });

  test('latent attention keeps keys alone', () => {
    const latent = { 'attention.head_count_kv': 1, 'attention.key_length': 576, 'attention.key_length_mla': 192 };
    expect(facts(latent).cacheLayers[0]).toEqual({ k: 576, v: 0 });
  });

  test('input embeddings count only where they double as the output', () => {
    const tensors = Object.entries({ 'token_embd.weight': 5, 'blk.1.ffn_up_exps.weight': 7, 'output.weight': 1 }).map(
      ([name, bytes]) => ({ name, bytes }),
    );
    const metadata = metadataOf({ block_count: 2 });
    expect(factsOf(metadata, tensors)).toMatchObject({ weightBytes: 8, expertBytes: [0, 7] });
    expect(factsOf(metadata, tensors.slice(0, 2)).weightBytes).toBe(12);
  });
});

test('a scan finds whole models in several folders, and says why it passes others over', async () => {
  const root = await mkdtemp(join(tmpdir(), 'turnout-'));
  onTestFinished(() => rm(root, { recursive: true }));
  const whole = ggufFile();
  const files = {
    'a/Plain.gguf': whole,
    'a/owner/repo/Split-00001-of-00002.gguf': whole,
    'a/owner/repo/Split-00002-of-00002.gguf': whole,
    'a/mmproj-f16.gguf': whole,
    'a/._Plain.gguf': 'a resource fork',
    'a/half-00001-of-00002.gguf': whole,
    'a/cut.gguf': whole.subarray(0, -100),
    'a/page.gguf': '<html>',
    [join('a', `\${env.HOME}.gguf`)]: whole,
    'b/plain.gguf': whole,
  };
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await writeFile(join(root, name), content);
  }
  await symlink(join(root, 'b'), join(root, 'b/loop'));

  const { models, issues } = await new Library(['a', 'b', 'c'].map((name) => join(root, name))).scan();
  expect(models.map(({ id, paths, facts }) => [id, paths.length, facts.weightBytes])).toEqual([
    ['plain', 1, 2048],
    ['split', 2, 4096],
  ]);
  expect(issues).toEqual(
    [
      'its path holds a control character, or $ before {',
      'cut.gguf is cut short',
      'half-00002-of-00002.gguf is missing',
      'page.gguf cannot be read as GGUF',
      'a/Plain.gguf has the same id',
      'c: cannot be read (ENOENT)',
    ].map((text) => expect.stringContaining(text)),
  );
});
