import { describe, expect, it } from 'vitest';
import { CLAUDE, configOf, envelopeOf, fleetOf, GPT, SECRET } from '../../test/support/routing.ts';
import { explain } from './explain.ts';
import { makePlan, needsLabels } from './plan.ts';

const fleet = fleetOf(
  { id: 'qwen', context: 8192, loaded: true, images: false, embedding: false, aliases: ['small'] },
  { id: 'qwen:8b', tools: false },
  { id: 'openai/gpt-oss' },
  { id: 'embed', embedding: true, context: 512 },
);
const auto = (profile = {}) => configOf({ profiles: { auto: { local_model: 'qwen', ...profile } } });
const plan = (config, facts = {}, rest = {}) => makePlan(envelopeOf(facts, rest), config, fleet);
const ids = (config, facts = {}, rest = {}) => plan(config, facts, rest).routes.map((route) => route.id);
const always = (route) => [{ name: 'always', route }];

describe('model names', () => {
  const config = configOf(
    {
      aliases: { 'gpt-4o': 'auto:big', best: CLAUDE, any: '*' },
      profiles: { auto: { local_model: 'qwen' }, big: { local_model: 'away', fallback: ['spare'] } },
    },
    [{ id: 'qwen', presets: { coding: { temperature: 0.6 }, '8b': {} } }, { id: 'listed' }],
  );

  it.each([
    ['auto', ['local/qwen']],
    ['auto:auto', ['local/qwen']],
    ['auto:big', ['local/away', 'local/spare']],
    ['gpt-4o', ['local/away', 'local/spare']],
    ['best', [CLAUDE]],
    ['any', ['local/openai/gpt-oss']],
    ['small', ['local/qwen']],
    ['local/qwen', ['local/qwen']],
    ['qwen:8b', ['local/qwen:8b']],
    ['openai/gpt-oss', ['local/openai/gpt-oss']],
    ['relay/meta/llama:free', ['relay/meta/llama:free']],
    ['listed', ['local/listed']],
    ['away', ['local/away']],
    ['spare', ['local/spare']],
  ])('%s leads to %j', (model, expected) => expect(ids(config, { model })).toEqual(expected));

  it("carries a preset's sampling", () => {
    expect(plan(config, { model: 'qwen:coding' }).routes).toMatchObject([
      { model: 'qwen', sampling: { temperature: 0.6 } },
    ]);
  });

  it.each([
    ['qwn', /no node serves it\. Available: embed, .*qwen/],
    ['auto:none', /no such profile/],
    ['qwen:fast', /no such preset \(it has coding, 8b\)/],
    ['qwen:constructor', /no such preset/],
    ['nobody/model', /no provider/],
    ['anthropic/', /no provider/],
    ['constructor', /no node/],
    ['local', /no node/],
    ['', /no node/],
    ['x'.repeat(10_000), /^.{0,400}$/],
  ])('answers unknown name %# with 404', (model, message) => {
    expect(plan(config, { model })).toMatchObject({
      routes: [],
      refusal: { status: 404, message: expect.stringMatching(message) },
    });
  });

  it('speaks to OpenAI itself as OpenAI, and to nobody else', () => {
    const kinds = [GPT, 'relay/m', CLAUDE, 'qwen'].map((model) => plan(config, { model }).routes[0]!.dialect.kind);
    expect(kinds).toEqual(['openai', 'compatible', 'anthropic', 'local']);
  });

  it('refuses a client that the configuration has lost', () => {
    expect(plan(config, {}, { client: 'gone' }).refusal!.status).toBe(401);
  });
});

describe('local_model: "*"', () => {
  const pick = (...models) => makePlan(envelopeOf(), auto({ local_model: '*' }), fleetOf(...models));

  it('is the first chat model by name, and the starter only when alone', () => {
    const starter = { id: 'a', starter: true };
    expect(pick({ id: 'z' }, starter, { id: 'b', embedding: true }, { id: 'm' }).routes[0]!.model).toBe('m');
    expect(pick(starter).routes[0]!.model).toBe('a');
  });

  it('says what to do when there is none', () => {
    expect(pick().refusal).toMatchObject({ status: 503, message: expect.stringContaining('TURNOUT_LLAMA_SWAP_URL') });
  });
});

describe('rules', () => {
  it.each([
    [{ sensitive: true }, {}, { findings: [SECRET] }],
    [{ has_images: true }, { hasImages: true }, {}],
    [{ has_tools: true }, { hasTools: true }, {}],
    [{ json_schema: true }, { jsonSchema: true }, {}],
    [{ stream: true, has_tools: false }, { stream: true }, {}],
    [{ prompt_tokens_over: 100 }, { promptTokens: 101 }, {}],
    [{ prompt_tokens_over: 'local_context' }, { promptTokens: 8193 }, {}],
    [{ max_tokens_over: 0 }, { maxOutputTokens: 1 }, {}],
    [{ task: ['code', 'math'] }, {}, { labels: { task: 'math', difficulty: 'easy' } }],
    [{ difficulty: ['hard'] }, {}, { labels: { task: 'math', difficulty: 'hard' } }],
    [{ hint: ['cloud'] }, {}, { hint: 'cloud' }],
    [{ clients: ['hinting'] }, {}, { client: 'hinting' }],
  ])('test %j', (when, facts, rest) => {
    const config = auto({ rules: [{ name: 'r', when, route: CLAUDE }] });
    expect(plan(config)).toMatchObject({ rule: 'no rule matched', routes: [{ id: 'local/qwen' }] });
    expect(plan(config, facts, rest)).toMatchObject({ profile: 'auto', rule: 'r', routes: [{ id: CLAUDE }] });
  });

  it.each([
    [{ local_ready: true }, 'qwen', true],
    [{ local_ready: false }, 'away', true],
    [{ local_ready: true }, 'qwen:8b', false],
    [{ task: ['unknown'] }, 'qwen', true],
    [{ needs_provider: true }, 'qwen', false],
    [{ needs_provider: false }, 'qwen', false],
    [{ prompt_tokens_over: 'local_context' }, 'away', false],
  ])('test %j of %s as %s', (when, local_model, matches) => {
    expect(plan(auto({ local_model, rules: [{ name: 'r', when, route: CLAUDE }] })).rule === 'r').toBe(matches);
  });

  it('are followed by the fallback, each route once', () => {
    const config = auto({ rules: always(CLAUDE), fallback: [CLAUDE, 'local', 'qwen', GPT], local_wait_seconds: 5 });
    expect(ids(config)).toEqual([CLAUDE, 'local/qwen', GPT]);
    expect(plan(config).localWaitMs).toBe(5000);
    expect(plan(config).whenSpent).toBeUndefined();
  });

  it('keep the local model for a spent budget, if it can serve', () => {
    const config = auto({ rules: always(CLAUDE) });
    expect(plan(config).whenSpent!.id).toBe('local/qwen');
    expect(plan(config, { hasImages: true }).whenSpent).toBeUndefined();
    expect(plan(config, { model: CLAUDE }).whenSpent).toBeUndefined();
  });

  it('need labels only if one tests them', () => {
    const config = auto({ rules: [{ name: 'r', when: { difficulty: ['hard'] }, route: CLAUDE }] });
    expect(needsLabels(envelopeOf(), config)).toBe(true);
    expect(needsLabels(envelopeOf({ model: 'qwen' }), config)).toBe(false);
    expect(needsLabels(envelopeOf(), auto())).toBe(false);
  });
});

describe('a tool loop', () => {
  const config = auto({
    rules: [
      { name: 'secrets', when: { sensitive: true }, route: 'local' },
      { name: 'hard', when: { difficulty: ['hard'] }, route: CLAUDE },
      { name: 'theirs', when: { clients: ['hinting'] }, route: GPT },
    ],
  });
  const loop = (loopRoute, rest = {}) => ids(config, { inToolLoop: true }, { loopRoute, ...rest });

  it('keeps its route', () => {
    expect(loop(CLAUDE)).toEqual([CLAUDE, 'local/qwen']);
    expect(loop('local/qwen', { labels: { task: 'code', difficulty: 'hard' } })).toEqual(['local/qwen', CLAUDE]);
  });

  it('leaves a route that is not for this profile, client or request', () => {
    expect(loop('anthropic/claude-opus-5')).toEqual(['local/qwen']);
    expect(loop(GPT)).toEqual(['local/qwen']);
    expect(loop(CLAUDE, { hint: 'local' })).toEqual(['local/qwen']);
    expect(loop(CLAUDE, { client: 'trusted', findings: [SECRET] })).toEqual(['local/qwen']);
    expect(ids(config, {}, { loopRoute: CLAUDE })).toEqual(['local/qwen']);
  });
});

describe('filters', () => {
  it.each([
    [{ model: 'qwen', hasImages: true }, 400, /cannot read images/],
    [{ model: 'qwen:8b', hasTools: true }, 400, /cannot call tools/],
    [{ model: 'embed' }, 400, /is an embedding model/],
    [{ model: 'qwen', protocol: 'embeddings' }, 400, /not an embedding model/],
    [{ protocol: 'embeddings' }, 400, /needs the name of a model/],
    [{ model: CLAUDE, protocol: 'embeddings' }, 400, /Embeddings/],
    [{ model: GPT, protocol: 'other' }, 400, /this endpoint/],
    [{ model: CLAUDE, barriers: { anthropic: 'logprobs' } }, 400, /logprobs/],
    [{ model: 'qwen', promptTokens: 20_000 }, 400, /about 20000 tokens, for a context of 8192/],
    [{ model: 'keyless/m' }, 503, /keys\/keyless .*TURNOUT_KEY_KEYLESS/],
    [{ model: 'relay/m' }, 429, /no price/],
  ])('refuse %j with %i', (facts, status, message) => {
    expect(plan(auto(), facts, { client: 'budgeted' })).toMatchObject({
      routes: [],
      refusal: { status, message: expect.stringMatching(message) },
    });
  });

  it('record each removal and keep the rest', () => {
    const config = auto({ fallback: ['keyless/m', 'relay/m', GPT] });
    const { routes, removed } = plan(config, { hasImages: true }, { client: 'budgeted' });
    expect(routes.map((route) => route.id)).toEqual([GPT]);
    expect(removed.map((removal) => removal.filter)).toEqual(['capability', 'availability', 'price']);
  });

  it('believe models.json over a node', () => {
    expect(ids(configOf({}, [{ id: 'qwen', images: true }]), { model: 'qwen', hasImages: true })).toHaveLength(1);
  });

  it('do not hold a list of inputs against the context', () => {
    expect(ids(auto(), { model: 'embed', protocol: 'embeddings', promptTokens: 1e6 })).toEqual(['local/embed']);
  });

  it('drop a tight context only for a route that fits', () => {
    const config = auto({ fallback: [GPT] });
    expect(ids(config, { promptTokens: 9000 })).toEqual([GPT]);
    expect(ids(config, { promptTokens: 9000 }, { hint: 'local' })).toEqual(['local/qwen']);
    expect(ids(config, { promptTokens: 8000, maxOutputTokens: 50 })).toEqual(['local/qwen', GPT]);
  });

  it.each([
    ['qwen', 1000, 128_000, 7128],
    ['qwen', 1000, 7400, undefined],
    ['qwen', 1000, undefined, undefined],
    ['qwen', 9000, 32_000, 1024],
    ['qwen', 9000, 100, undefined],
    ['qwen:8b', 1000, 128_000, undefined],
    [GPT, 1000, 128_000, 16_000],
  ])('give %s with a prompt of %i and max_tokens %s the ceiling %s', (model, promptTokens, maxOutputTokens, cut) => {
    expect(plan(auto(), { model, promptTokens, maxOutputTokens }).routes[0]!.maxOutputTokens).toBe(cut);
  });
});

describe('explain', () => {
  it('gives the plan and the verdict of each rule that ran', () => {
    const rules = [
      { name: 'long', when: { prompt_tokens_over: 'local_context' }, route: GPT },
      ...always(GPT),
      { name: 'unreached', route: 'local' },
    ];
    expect(explain(envelopeOf(), auto({ rules, fallback: ['keyless/m', 'local'] }), fleet)).toMatchObject({
      requested: 'auto',
      profile: 'auto',
      rule: 'always',
      route: GPT,
      fallback: ['local/qwen'],
      features: { sensitive: false, prompt_tokens: 100, local_ready: true },
      rules: [
        { name: 'long', route: GPT, matched: false, reason: 'prompt_tokens is 100, not over 8192' },
        { name: 'always', route: GPT, matched: true },
      ],
      price: { input: 1, output: 4 },
      removed: [{ route: 'keyless/m', filter: 'availability' }],
    });
  });

  it('shows a refusal with its findings', () => {
    expect(explain(envelopeOf({ model: GPT }, { findings: [SECRET] }), auto(), fleet)).toMatchObject({
      route: undefined,
      findings: [SECRET],
      refusal: { status: 403 },
    });
  });
});

it.each([
  ['auto', 503],
  ['qwen', 502],
])('a request for %s is told of a server that has been down from the start', (model, status) => {
  const fleet = { ...fleetOf(), outages: [{ name: 'gpu-1', down: 'connection refused', models: [] }] };
  const { refusal } = makePlan(envelopeOf({ model }), configOf({ profiles: { auto: { local_model: '*' } } }), fleet);
  expect(refusal).toMatchObject({ status, message: expect.stringMatching(/node gpu-1 .*connection refused/) });
});
