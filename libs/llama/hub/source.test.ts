import { expect, test } from 'vitest';
import { chooseFiles, readSource } from './source.ts';

const NAMES = [
  'M-Q4_K_M.gguf',
  'M-IQ4_XS.gguf',
  'M.Q5_K.gguf',
  'M-Q5_K_S.gguf',
  'M-Q6_K.gguf',
  'M-UD-Q6_K.gguf',
  'mmproj-F16.gguf',
  'F16/M-F16-00002-of-00002.gguf',
  'F16/M-F16-00001-of-00002.gguf',
  'M (v2)+x.gguf',
  'M-Q2_K-00001-of-00002.gguf',
  '../../M-Q3_K.gguf',
];
const choose = (text: string, names = NAMES) =>
  chooseFiles(
    readSource(text),
    names.map((name) => ({ name, bytes: 1, sha256: '' })),
  ).map(({ name }) => name);

test.each([
  ['o/r', ['M-Q4_K_M.gguf']],
  [' hf.co/o/r:q5_k\n', ['M.Q5_K.gguf']],
  ['o/r/M-Q6_K.gguf', ['M-Q6_K.gguf']],
  ['https://huggingface.co/o/r/tree/main', ['M-Q4_K_M.gguf']],
  ['https://huggingface.co/o/r/resolve/main/M-IQ4_XS.gguf?download=true', ['M-IQ4_XS.gguf']],
  ['https://huggingface.co/o/r/blob/main/M%20(v2)%2Bx.gguf', ['M (v2)+x.gguf']],
  ['o/r:F16', ['F16/M-F16-00001-of-00002.gguf', 'F16/M-F16-00002-of-00002.gguf']],
])('%s means %j', (text, files) => {
  expect(choose(text)).toEqual(files);
});

test.each([
  ['qwen3', 'Name the model as'],
  ['../r', 'Name the model as'],
  ['https://elsewhere.example/o/r', 'Name the model as'],
  ['o/r:Q6_K', 'several such models. Name one of:\n  o/r/M-Q6_K.gguf\n  o/r/M-UD-Q6_K.gguf'],
  ['o/r:Q9', 'no such model'],
  ['o/r:Q3_K', 'no such model'],
  ['o/r:Q2_K', 'lacks the part M-Q2_K-00002-of-00002.gguf'],
])('%s is refused', (text, words) => {
  expect(() => choose(text)).toThrow(words);
});

test('a repository with one model needs no quantization, and one with none says so', () => {
  expect(choose('o/r', ['only.gguf'])).toEqual(['only.gguf']);
  expect(() => choose('o/r', ['model.safetensors'])).toThrow('has no GGUF model');
});
