import { expect, test } from 'vitest';
import { readAssignments } from './assignments.ts';

test.each([
  ['gpus=0,1', { gpus: [0, 1] }],
  ['gpus=[0, 1]', { gpus: [0, 1] }],
  ['gpus=1', { gpus: [1] }],
  ['speculative.types=ngram-mod,draft-mtp', { speculative: { types: ['ngram-mod', 'draft-mtp'] } }],
  ['speculative.draft_model=1.50', { speculative: { draft_model: '1.50' } }],
  ['args=--fit-target 512,256  -t 2', { args: ['--fit-target', '512,256', '-t', '2'] }],
  ['args=[-t,2]', { args: ['-t', '2'] }],
  ['args=', { args: null }],
  ['reasoning.value=off', { reasoning: { value: 'off' } }],
  ['layout=gpu:0', { layout: 'gpu:0' }],
])('%s sets %j', (word, fields) => {
  expect(readAssignments([word])).toEqual(fields);
});

test.each([
  ['tensor_split=[1', 'tensor_split: its value cannot be read'],
  ['parallel', 'FIELD=VALUE'],
])('%s is refused', (word, words) => {
  expect(() => readAssignments([word])).toThrow(words);
});
