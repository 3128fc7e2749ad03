import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../common/package-path.ts';
import { type Options, route } from './library.ts';

const spec = {
  _about: 'A comment.',
  version: '1',
  default: 'mid',
  tiers: {
    top: { rank: 30, cost: 20, latency: 4, model: 'large' },
    low: { rank: 1, cost: 1, latency: 1, model: 'small' },
    mid: { rank: 2, cost: 4, latency: 2, model: 'medium' },
  },
  rules: [
    { tier: 'top', pattern: '\\bAuth\\b|deadlock', unless: 'docs', weight: 3 },
    { tier: 'low', pattern: 'typo|rename|comment' },
  ],
  length_rules: [{ min_words: 40, at_least: 'mid' }],
  budget: { cap_ceiling: 'mid' },
  domains: [{ domain: 'infra', pattern: 'helm' }],
  domain_floors: { infra: 'mid' },
  profiles: { own: { low: { cost: 0, model: 'mine' } } },
};
const MIXED = 'rename the typo in the auth comment';
const decide = (task: string, options: Options = {}) => route(task, { spec, ...options });
const small = { prefixTokens: 8000, taskTokens: 100, outputTokens: 200 };

it.each<[string, string, Options, string]>([
  ['the first rule wins, in any case', MIXED, {}, 'top'],
  ['a digit vetoes nothing', 'deadlock 1', {}, 'top'],
  ['unless vetoes', 'auth docs typo', {}, 'low'],
  ['most hits', MIXED, { strategy: 'max-hits' }, 'low'],
  ['a weighted tie goes up', MIXED, { strategy: 'weighted' }, 'top'],
  ['weighted hits add up', `${MIXED} typo`, { strategy: 'weighted' }, 'low'],
  ['a long task', `typo${' word'.repeat(39)}`, {}, 'mid'],
  ['a task just short of that', `typo${' word'.repeat(38)}`, {}, 'low'],
  ['cheap bias', 'update it', { bias: 'cheap' }, 'low'],
  ['quality bias, across a gap in the ranks', 'update it', { bias: 'quality' }, 'top'],
  ['no bias on a confident pick', 'typo', { bias: 'quality' }, 'low'],
  ['a warm tier', 'typo', { ...small, warm: ['mid', 'unknown'] }, 'mid'],
  ['a warm tier that costs more', 'typo', { ...small, taskTokens: 5000, warm: ['mid'] }, 'low'],
  ['a tier with little of the prefix', 'typo', { ...small, warm: { mid: 1000 } }, 'low'],
  ['the dearer write of an hour', 'typo', { ...small, taskTokens: 2000, warm: ['mid'], ttl: '1h' }, 'mid'],
  ['no warm tier below', 'deadlock', { ...small, warm: ['low'] }, 'top'],
  ['no warm tier over the ceiling', 'typo', { ...small, warm: ['mid'], ceiling: 'low' }, 'low'],
  ['escalation with no layer', 'update it', { escalateBelow: 60 }, 'top'],
  ['the budget cap', 'deadlock', { budgetUsd: 100, spentUsd: 94.5 }, 'mid'],
  ['a budget warning, on a weak pick', 'update it', { budgetUsd: 100, spentUsd: 80 }, 'low'],
  ['a budget warning, on a sure pick', 'deadlock', { budgetUsd: 100, spentUsd: 80 }, 'top'],
  ['a budget of 0', 'deadlock', { budgetUsd: 0, spentUsd: 5 }, 'top'],
  ['a latency ceiling', 'deadlock', { maxLatency: 3 }, 'mid'],
  ['a latency that no tier meets', 'deadlock', { maxLatency: 0 }, 'top'],
  ['a floor beats latency', 'deadlock', { maxLatency: 1, floor: 'mid' }, 'mid'],
  ['a domain floor', 'helm typo', {}, 'mid'],
  ['the ceiling beats a floor', 'helm typo', { floor: 'top', ceiling: 'low' }, 'low'],
  ['an allow list beats floors', 'helm chart', { allow: ['top', 'low'], floor: 'top' }, 'low'],
  ['the lowest allowed', 'typo', { allow: ['top', 'mid'] }, 'mid'],
  ["an overlay's rules go first", 'auth', { overlay: { rules: [{ tier: 'low', pattern: 'auth' }] } }, 'low'],
])('%s', (_name, task, options, tier) => {
  expect(decide(task, options).tier).toBe(tier);
});

it.each([
  ['update it', 45],
  ['update it when you can', 70],
  ['a typo', 85],
  ['there is one typo in it', 75],
  ['auth deadlock', 90],
  ['auth deadlock auth', 99],
])('is confident of "%s" at %i', (task, confidence) => {
  expect(decide(task).confidence).toBe(confidence);
});

it('counts the hits of the rule that matched, not of the first of its tier', () => {
  expect(decide('auth deadlock', { overlay: { rules: [{ tier: 'top', pattern: 'tax' }] } }).confidence).toBe(90);
});

it('reports the profile, the advice and each stage that acted', () => {
  expect(decide('deadlock', { profile: 'own', maxLatency: 2, ceiling: 'low', reuses: 2, gapMinutes: 6 })).toMatchObject(
    {
      model: 'mine',
      cost: 0,
      ttl: '1h',
      reason: 'a rule matched; a latency of at most 2: top to mid; the ceiling: mid to low',
      steps: [{ stage: 'rules' }, { stage: 'latency' }, { stage: 'clamps' }],
    },
  );
});

describe('the cascade', () => {
  const escalated = (answers: Options['answers'], more: Options = {}) =>
    decide('update it', { escalateBelow: 75, layers: ['classifier', 'judge'], answers, ...more });

  it('wants each layer in turn, until one names a tier', () => {
    expect(escalated({})).toMatchObject({ tier: 'mid', wants: 'classifier' });
    expect(escalated({ classifier: null })).toMatchObject({ tier: 'mid', wants: 'judge' });
    expect(escalated({ classifier: 'low' })).toMatchObject({ tier: 'low', wants: undefined });
    expect(escalated({ classifier: null, judge: 'top' })).toMatchObject({ tier: 'top', wants: undefined });
  });

  it('keeps the pick when every layer fails', () => {
    expect(escalated({ classifier: null, judge: 'nonsense' })).toMatchObject({ tier: 'mid', wants: undefined });
  });

  it("still weighs a warm cache against the classifier's tier", () => {
    expect(escalated({ classifier: 'low' }, { ...small, warm: ['mid'] }).tier).toBe('mid');
  });

  it('does not send everything up when the shipped classifier is turned off', () => {
    expect(route('add a filter to the list', { overlay: { classifier: { enabled: false } } }).tier).toBe('sonnet');
  });
});

it.each<[Options, RegExp]>([
  [{ ceiling: 'mdi' }, /No tier is named "mdi"/],
  [{ allow: ['low', 'topp'] }, /did you mean top/],
  [{ overlay: { clamps: { cieling: 'mid' } } }, /overlay is not valid.*clamps.cieling.*did you mean ceiling/s],
  [{ overlay: { tiers: { low: { cost: '1' } } } }, /tiers.low.cost: must be a number/],
  [{ overlay: { tiers: { low: { rank: 2 } } } }, /another tier has this rank/],
  [{ overlay: { default: 'constructor' } }, /no tier is named/],
  [{ overlay: { rules: [{ tier: 'low', pattern: '(a' }] } }, /rules.0.pattern: missing closing/],
])('refuses %j', (options, message) => {
  expect(() => decide('typo', options)).toThrow(message);
});

it('loads no package when it is imported as turnout/tiers', () => {
  const script = `
    import { createRequire } from 'node:module';
    import { route } from 'turnout/tiers';
    console.log(route('fix a typo').tier, Object.keys(createRequire(import.meta.url).cache).filter((p) => p.includes('node_modules')).length);`;
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: packagePath() });
  expect(String(output)).toMatch(/^haiku \D*0\D*$/);
});

it('matches an accent however it is encoded', () => {
  const rule = (pattern: string) => ({ overlay: { rules: [{ tier: 'top', pattern }] } });
  expect(decide('the caf\u00e9 menu', rule('cafe\u0301')).tier).toBe('top');
  expect(decide('the cafe\u0301 menu', rule('caf\u00e9')).tier).toBe('top');
});
