import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CLAUDE, configOf, envelopeOf, fleetOf, GPT, SECRET } from '../../test/support/routing.ts';
import { makePlan } from './plan.ts';

const fleet = fleetOf({ id: 'qwen', context: 8192, images: false }, { id: 'vision' });
const auto = (profile = {}) => configOf({ profiles: { auto: { local_model: 'qwen', ...profile } } });
const plan = (config, facts = {}, rest = {}) =>
  makePlan(envelopeOf(facts, { findings: [SECRET], ...rest }), config, fleet);
const ids = (config, rest = {}) => plan(config, {}, rest).routes.map((route) => route.id);

describe('a secret', () => {
  it('skips rules and fallbacks that name a provider', () => {
    const rules = [
      { name: 'cloud', route: CLAUDE },
      { name: 'next', route: 'vision' },
    ];
    expect(plan(auto({ rules, fallback: [GPT] }))).toMatchObject({
      rule: 'next',
      routes: [{ id: 'local/vision' }],
      removed: [
        { route: GPT, filter: 'privacy' },
        { route: CLAUDE, filter: 'privacy' },
      ],
    });
  });

  it('is refused a named provider, with the finding and the remedy', () => {
    const { refusal } = plan(auto(), { model: CLAUDE });
    expect(refusal!.status).toBe(403);
    expect(refusal!.message).toMatch(/password in messages\[2\], fingerprint 0123456789abcdef.*allowed_secrets/);
  });

  it('is named when the local model cannot serve either', () => {
    const { refusal } = plan(auto({ fallback: [GPT] }), { hasImages: true });
    expect(refusal!.message).toMatch(/cannot read images.*fingerprint 0123456789abcdef/);
  });

  it('goes to the one provider that a rule for secrets names', () => {
    const config = auto({ rules: [{ name: 'r', when: { sensitive: true }, route: CLAUDE }], fallback: [GPT, 'local'] });
    expect(ids(config)).toEqual([CLAUDE, 'local/qwen']);
    expect(ids(config, { client: 'trusted' })).toEqual([CLAUDE, GPT, 'local/qwen']);
    expect(ids(config, { client: 'private' })).toEqual(['local/qwen']);
    expect(ids(config, { client: 'trusted', hint: 'local' })).toEqual(['local/qwen']);
  });

  it('is not let out by a rule for secrets whose route is tier, which names no provider', () => {
    const config = auto({ rules: [{ name: 'r', when: { sensitive: true }, route: 'tier' }] });
    expect(ids(config, { tier: { tier: 'sonnet' } })).toEqual(['local/qwen']);
    expect(ids(config, { tier: { tier: 'sonnet' }, client: 'trusted' })).toEqual([CLAUDE]);
  });

  it("stays local when that rule names a local id that starts like a provider's, and its node is away", () => {
    const id = 'openai/gpt-oss-20b';
    const config = auto({ rules: [{ name: 'r', when: { sensitive: true }, route: id }] });
    expect(ids(config)).toEqual(['local/qwen']);
    expect(makePlan(envelopeOf({}, { findings: [SECRET] }), config, fleetOf({ id })).routes).toMatchObject([
      { id: `local/${id}` },
    ]);
  });
});

it('no plan takes a private request to a provider, by any path', () => {
  const providers = [CLAUDE, GPT, 'relay/m', 'keyless/m'];
  const route = fc.constantFrom('local', 'qwen', 'vision', 'away', 'local/openai/x', ...providers);
  const target = route.filter((name) => name !== 'local');
  const when = fc.record(
    {
      sensitive: fc.boolean(),
      has_images: fc.boolean(),
      hint: fc.subarray(['local', 'cloud', 'auto']),
      prompt_tokens_over: fc.constant('local_context'),
    },
    { requiredKeys: [] },
  );
  const profile = fc.record({
    local_model: fc.constantFrom('qwen', '*', 'away', 'openai/gpt-oss'),
    rules: fc.array(fc.record({ when, route: fc.oneof(route, route, fc.constant('tier')) }), { maxLength: 4 }),
    fallback: fc.array(route, { maxLength: 3 }),
  });
  const request = fc.tuple(
    fc.record({
      model: fc.oneof(fc.constant('auto'), fc.constantFrom('alias', 'to-auto'), route),
      protocol: fc.constantFrom('chat', 'messages', 'responses', 'embeddings'),
      promptTokens: fc.constantFrom(10, 9000, 50_000),
      hasImages: fc.boolean(),
      inToolLoop: fc.boolean(),
    }),
    fc.record({
      client: fc.constantFrom('hybrid', 'trusted', 'budgeted', 'private'),
      hint: fc.constantFrom('local', 'cloud', 'auto'),
      findings: fc.constantFrom([], [SECRET]),
      tier: fc.constantFrom(undefined, ...['haiku', 'sonnet', 'opus'].map((tier) => ({ tier }))),
      loopRoute: fc.constantFrom(undefined, 'local/qwen', ...providers),
    }),
  );

  let lifted = 0;
  const property = fc.property(profile, target, fc.array(request, { minLength: 50 }), (drawn, alias, requests) => {
    const rules = drawn.rules.map((rule, index) => ({ ...rule, name: `rule ${index}` }));
    const config = configOf({ aliases: { alias, 'to-auto': 'auto' }, profiles: { auto: { ...drawn, rules } } });
    for (const [facts, rest] of requests) {
      const { routes, whenSpent, refusal, rule } = plan(config, facts, rest);
      expect(routes.length === 0).toBe(refusal !== undefined);
      const paid = [...routes, whenSpent].filter((entry) => entry && entry.dialect.kind !== 'local');
      if (rest.client === 'private' || rest.hint === 'local') expect(paid).toEqual([]);
      if (rest.findings.length === 0 || rest.client === 'trusted' || paid.length === 0) continue;
      expect(paid).toHaveLength(1);
      expect(rules.find(({ name }) => name === rule)).toMatchObject({ when: { sensitive: true }, route: paid[0]!.id });
      lifted++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  expect(lifted).toBeGreaterThan(10);
});
