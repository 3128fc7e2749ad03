import { expect, it } from 'vitest';
import { CLAUDE, configOf, GPT } from '../../test/support/routing.ts';
import type { Decision } from '../records/decision-log.ts';
import { Replay } from './replay.ts';

const line = {
  time: '',
  id: '',
  client: 'hybrid',
  endpoint: '/v1/chat/completions',
  requested: 'auto',
  status: 200,
  latency_ms: 1,
};
const local = { ...line, route: 'local/small', prompt_tokens: 1000, completion_tokens: 100 };

function replay(rules: object[], decisions: Decision[]) {
  const run = new Replay(configOf({ profiles: { auto: { local_model: '*', rules } } }));
  for (const decision of decisions) run.add(decision);
  return run.report();
}

it('finds no change under the same rules, after a fallback or for a named model either', () => {
  const attempts = ['local/small', GPT].map((route) => ({ route, result: '', waited_ms: 0, took_ms: 0 }));
  const decisions = [
    local,
    { ...local, route: GPT, attempts, cost_usd: 0.5 },
    { ...local, requested: 'other', route: 'local/other' },
  ];
  expect(replay([], decisions)).toMatchObject({ requests: 3, changed: 0, before_usd: 0.5, after_usd: 0.5 });
});

it('counts first routes among all requests, whoever answered and whether anyone did', () => {
  const attempts = ['local/small', GPT].map((route) => ({ route, result: '', waited_ms: 0, took_ms: 0 }));
  const refused = { ...line, requested: 'misspelt', status: 404 };
  expect(replay([], [{ ...local, route: GPT, attempts }, refused])).toMatchObject({ before_local_share: 0.5 });
});

it('prices the logged tokens on the new route, and keeps private requests local', () => {
  const others: Decision[] = [
    { ...local, features: { sensitive: true } },
    { ...local, features: { hint: 'local' } },
    { ...local, client: 'private' },
    { ...local, client: '@calibration' },
  ];
  expect(replay([{ name: 'paid', route: CLAUDE }], [local, ...others])).toMatchObject({
    requests: 4,
    after_local_share: 0.75,
    changes: [{ from: 'local/small', to: CLAUDE, reason: 'paid', requests: 1, before_usd: 0, after_usd: 0.003 }],
  });
});

it('says how many requests lack a label that a rule tests, and which would be refused', () => {
  const rules = [{ name: 'code', when: { task: ['code'] }, route: 'relay/unpriced' }];
  const decisions = [local, { ...local, task: 'code', difficulty: 'easy' }, { ...local, client: 'gone', task: 'chat' }];
  const report = replay(rules, decisions);
  expect(report).toMatchObject({ unsure: 1, unpriced: 1, changed: 2 });
  expect(report.changes).toContainEqual(expect.objectContaining({ to: 'refused', reason: 'unknown_client' }));
});
