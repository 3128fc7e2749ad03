import { expect, test } from 'vitest';
import { formatIssue } from './load.ts';
import { type ConfigTexts, parseConfig } from './parse.ts';

const byTier = {
  'profiles.yaml': 'profiles: {auto: {local_model: "*", rules: [{name: all, route: tier}]}}',
  'providers.yaml': 'providers: {anthropic: {type: anthropic}}',
};
const overlay = (fields: object): ConfigTexts => ({ 'router.local.json': JSON.stringify(fields, null, '\t') });

test('a folder without router.json routes by the shipped one', () => {
  expect(parseConfig(byTier)).toMatchObject({ errors: [], warnings: [] });
});

test.each<[ConfigTexts, 'errors' | 'warnings', RegExp]>([
  [{ 'router.json': '{\n"version": "1",\n}' }, 'errors', /^router.json:3: not valid JSON/],
  [overlay({ clamps: { ceiling: 'sonet' } }), 'errors', /^router.local.json:3: clamps.ceiling: .*did you mean sonnet/],
  [overlay({ rules: [{ tier: 'opus', pattern: '(a+)+' }] }), 'warnings', /^router.local.json:5: .*can hang/],
  [overlay({ escalation: { fallback: 'judge.sh' } }), 'warnings', /only turnout route runs/],
  [overlay({ tiers: { opus: { model: 'nowhere' } } }), 'warnings', /no provider lists nowhere/],
  [overlay({ classifier: { kind: 'bayes' } }), 'warnings', /^classifier.model: missing/],
  [{ 'tier-examples.tsv': 'opus\tone\nopsu\ttwo' }, 'errors', /^tier-examples.tsv:2: .*did you mean opus/],
  [{ 'providers.yaml': 'providers: {a: {type: anthropic}, b: {type: anthropic}}' }, 'errors', /more than one provider/],
  [{ 'profiles.yaml': 'profiles: {auto: {local_model: "*", fallback: [tier]}}' }, 'errors', /only a rule/],
])('case %# is reported', (texts, kind, message) => {
  expect(parseConfig({ ...byTier, ...texts })[kind].map(formatIssue)[0]).toMatch(message);
});
