import { expect, test } from 'vitest';
import { packagePath } from '../common/package-path.ts';
import { FIELD_FLAGS } from '../llama/plan/flag-names.ts';
import { formatIssue } from './load.ts';
import { loadNodeFiles, parseNodeFiles } from './node-files.ts';

const faultsOf = (fields: string) => parseNodeFiles({ 'models.yaml': `m: {${fields}}` }).errors;

function fields(path: string, value: number): string {
  const [outer, inner] = path.split('.');
  const needed = inner === 'cache_mib' ? ', cpu_layers: 1' : '';
  return inner ? `${outer}: {${inner}: ${value}${needed}}` : `${outer}: ${value}`;
}

test.each([
  ['ctx_size', [0, 1e7], [-1, 0.5]],
  ['sampling.temperature', [0, 5], [-0.1, 5.1]],
  ['sampling.top_k', [0, 1000], [-1, 1001, 1.5]],
  ['sampling.top_p', [0, 1], [-0.1, 1.1]],
  ['sampling.min_p', [0, 1], [-0.1, 1.1]],
  ['sampling.repeat_penalty', [0, 5], [-0.1, 5.1]],
  ['sampling.presence_penalty', [-2, 2], [-2.1, 2.1]],
  ['parallel', [0, 64], [-1, 65]],
  ['batch', [0, 32, 65_536], [-1, 31, 65_537]],
  ['ubatch', [0, 32, 65_536], [-1, 31, 65_537]],
  ['speculative.draft_max', [1, 64], [0, 65]],
  ['speculative.draft_min', [0, 64], [-1, 65]],
  ['speculative.ngram_mod_min', [1, 64], [0, 65]],
  ['speculative.ngram_mod_max', [1, 64], [0, 65]],
  ['moe.cpu_layers', [-1, 0, 4096], [-2, 4097]],
  ['moe.cache_mib', [0, 1_048_576], [-1, 1_048_577]],
])('%s takes %j and not %j', (path, taken, refused) => {
  for (const value of taken) expect(faultsOf(fields(path, value))).toEqual([]);
  for (const value of refused) expect(faultsOf(fields(path, value))).toMatchObject([{ field: `m.${path}` }]);
});

test.each([
  ['ctxsize: 1', 'ctxsize: unknown field; did you mean ctx_size?'],
  ['layout: pin', 'layout: not valid; write span, or gpu:N'],
  ['fit: speed', 'fit: must be one of quality, context'],
  ['preset: codin', 'did you mean coding?'],
  ['hidden: 3', 'hidden: must be true or false'],
  ['split_mode: none', 'split_mode: must be one of layer, row'],
  ['kv_cache: {type_k: q2_k}', 'type_k: must be one of'],
  ['kv_cache: {type_v: q2_k}', 'type_v: must be one of'],
  ['tensor_split: [1, -1]', 'tensor_split[1]: too small'],
  ['tensor_split: [0, 0]', 'give some GPU a share'],
  ['batch: 512, ubatch: 1024', 'ubatch: not valid; give at most batch'],
  ['reasoning: {var: effort, value: low}', 'reasoning.var: must be one of'],
  ['reasoning: {var: thinking}', 'reasoning.value: missing'],
  ['reasoning: {var: thinking, value: low}', 'write on or off'],
  ['reasoning: {var: enable_thinking, value: true}', 'write on or off'],
  ['reasoning: {var: reasoning_effort, value: "a b"}', 'use 1 to 32 letters'],
  [`reasoning: {var: reasoning_effort, value: ${'a'.repeat(33)}}`, 'use 1 to 32 letters'],
  ['speculative: {types: [guess]}', 'types[0]: must be one of'],
  ...['simple', 'eagle3', 'dflash', 'dspark'].map((kind) => [
    `speculative: {types: [draft-${kind}]}`,
    'name an installed',
  ]),
  ['speculative: {types: [draft-mtp], draft_model: d}', 'draft_model: not valid; remove it'],
  ['speculative: {draft_min: 5, draft_max: 4}', 'give at most draft_max'],
  ['moe: {cache_mib: 512}', 'set moe.cpu_layers as well'],
  ...['a b', '$(id)', `\${PORT}`, 'a;b', "'", '#', ''].map((word) => [`args: ["${word}"]`, 'use only letters']),
  ['args: [--top_k]', 'set the field sampling.top_k'],
  ['args: [--port=1]', 'remove --port'],
])('%s is refused', (text, words) => {
  expect(faultsOf(text!).map(formatIssue)).toEqual([expect.stringContaining(words!)]);
});

test("args cannot set the node's own flags, or a typed field under any name", () => {
  const own = '--model -m --host --port --device -dev --split-mode -sm --hf-repo -hf --api-key --api-key-file';
  for (const flag of [...own.split(' '), '--chat-template-kwargs', ...Object.values(FIELD_FLAGS).flat()]) {
    expect(faultsOf(`args: [${flag}]`).map(formatIssue)).toEqual([expect.stringContaining(flag)]);
  }
});

test.each(['backend: opencl', 'gpus: [-1]', 'gpus: [0, 0]', 'gpus: 0', 'layout: gpu:0', 'gpu: [0]'])(
  'hardware.yaml refuses %s',
  (text) => {
    expect(parseNodeFiles({ 'hardware.yaml': text }).errors).toMatchObject([{ file: 'hardware.yaml', line: 1 }]);
  },
);

test('empty values leave the defaults, and plain numbers are words in args', () => {
  const text = 'bare:\nm: {layout: "", fit: "", ctx_size: 0, parallel: 0, moe: {cpu_layers: 0}, args: [-t, 8]}';
  expect(parseNodeFiles({ 'models.yaml': text, 'hardware.yaml': 'backend: ""' }).files).toEqual({
    models: { bare: {}, m: { moe: {}, args: ['-t', '8'] } },
    hardware: {},
  });
});

test('the examples load', async () => {
  const { files, errors } = await loadNodeFiles(packagePath('config'));
  expect(errors).toEqual([]);
  expect(Object.keys(files!.models)).not.toEqual([]);
});
