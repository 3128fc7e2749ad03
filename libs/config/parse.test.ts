import { describe, expect, test } from 'vitest';
import { modelTerms } from '../pricing/terms.ts';
import { type ConfigTexts, parseConfig } from './parse.ts';

const HASH = 'ab'.repeat(32);

function load(texts: ConfigTexts, hashes = {}) {
  const { config, errors } = parseConfig(texts, hashes);
  expect(errors).toEqual([]);
  return config!;
}

describe('defaults', () => {
  test.each(['', '\n', '# nothing yet\n'])('files holding %j mean the same as no files', (text) => {
    const texts = { 'clients.yaml': text, 'profiles.yaml': text, 'models.json': text, 'examples.jsonl': text };
    expect(load(texts)).toEqual(load({}));
  });

  test('the sections of profiles.yaml are filled in', () => {
    const config = load({ 'profiles.yaml': 'profiles:\n  auto:\n    local_model: m\n    rules:\n' });
    expect(config.profiles).toEqual({ auto: { local_model: 'm', rules: [], fallback: [], local_wait_seconds: 30 } });
    expect(config.classifier).toEqual({ k: 5, timeout_ms: 300, no_starter: false });
    expect(config.calibration).toMatchObject({ sample_rate: 0.02, daily_usd: 1, keep_days: 14, max_samples: 2000 });
  });

  test('a sensitive word loses the invisible characters around it, and keeps a space that was meant', () => {
    const config = load({ 'profiles.yaml': 'sensitive_words: [nightjar\u00a0, \u200eblue bird\u200b, " ace "]' });
    expect(config.sensitive_words).toEqual(['nightjar', 'blue bird', ' ace ']);
  });

  test('zero and empty mean what they mean to Sibyl', () => {
    const config = load({
      'clients.yaml': 'clients: [{name: default, policy: hybrid, budget: {daily_usd: 0, monthly_usd: 3}}]',
      'profiles.yaml': `
        classifier: {k: 0, timeout_ms: 0, prefix: "", model: ""}
        calibration: {daily_usd: 0, keep_days: 0}
        profiles: {auto: {local_model: m, local_wait_seconds: 0, rules: [{name: r, route: local, when: {task: []}}]}}`,
    });
    expect(config.clients[0]!.budget).toEqual({ monthly_usd: 3 });
    expect(config.classifier).toEqual({ k: 5, timeout_ms: 300, prefix: '', no_starter: false });
    expect(config.calibration).toMatchObject({ daily_usd: 0, keep_days: 14 });
    expect(config.profiles.auto).toMatchObject({ local_wait_seconds: 30 });
    expect(config.profiles.auto!.rules[0]!.when).toEqual({});
  });

  test('built-in clients are local-only unless listed, and have no key without their file', () => {
    const texts = { 'clients.yaml': 'clients: [{name: default, policy: hybrid}]' };
    expect(load(texts, { default: HASH }).clients.map((c) => [c.name, c.policy, c.key_sha256])).toEqual([
      ['default', 'hybrid', HASH],
      ['open-webui', 'local-only', undefined],
    ]);
  });

  test.each([
    ['{type: anthropic}', 'https://api.anthropic.com'],
    ['{type: anthropic, base_url: "https://proxy.example/v1/"}', 'https://proxy.example'],
    ['{type: openai, base_url: "https://proxy.example/v1/"}', 'https://proxy.example/v1'],
    ['{type: openai, base_url: "http://127.0.0.1:9/v1"}', 'http://127.0.0.1:9/v1'],
    ['{type: openai, base_url: "http://[::1]:9/v1"}', 'http://[::1]:9/v1'],
  ])('the provider %s is at %s', (provider, url) => {
    const { p } = load({ 'providers.yaml': `providers: {p: ${provider}}` }).providers;
    expect(p).toMatchObject({ base_url: url, concurrency: 256, timeout_seconds: 600 });
  });
});

describe('YAML as people write it', () => {
  test('a scalar is read as the type of its field', () => {
    const digits = '0'.repeat(63);
    const config = load({
      'clients.yaml': `clients: [{name: 007, key_sha256: ${digits}1, policy: hybrid, allow_hint: yes, calibrate: off}]`,
      'profiles.yaml': `
        sensitive_words: [1.10, true]
        allowed_secrets: [12e4567890123456, 0012345678901234, ABCDEF0123456789]
        calibration: {max_samples: 10_000}`,
    });
    expect(config.clients[0]).toMatchObject({
      name: '007',
      key_sha256: `${digits}1`,
      allow_hint: true,
      calibrate: false,
    });
    expect(config.sensitive_words).toEqual(['1.10', 'true']);
    expect(config.allowed_secrets).toEqual(['12e4567890123456', '0012345678901234', 'abcdef0123456789']);
    expect(config.calibration.max_samples).toBe(10_000);
  });

  test.each(['\r', '\r\n'])('lines may end in %j', (end) => {
    expect(load({ 'profiles.yaml': `# mine${end}sensitive_words: [a]${end}` }).sensitive_words).toEqual(['a']);
  });

  test('anchors and merges work, however many clients share them', () => {
    const key = (n: number) => `key_sha256: a${String(n).padStart(63, '0')}`;
    const rest = Array.from({ length: 500 }, (_, n) => `  - {<<: *first, name: c${n}, ${key(n + 1)}}\n`);
    const text = `clients:\n  - &first {name: a, ${key(0)}, policy: hybrid, budget: {daily_usd: 2}}\n${rest.join('')}`;
    expect(load({ 'clients.yaml': text }).clients[500]).toMatchObject({ name: 'c499', budget: { daily_usd: 2 } });
  });
});

test('aliases of aliases are followed, and inherited names are ordinary names', () => {
  const text = 'aliases: {a: b, b: auto, constructor: m, c: toString}\nprofiles: {auto: {local_model: m}}';
  expect(load({ 'profiles.yaml': text }).aliases).toEqual({ a: 'auto', b: 'auto', constructor: 'm', c: 'toString' });
});

test('examples skip comments and blank lines', () => {
  const example = { text: 'one\u2028line', task: 'chat', difficulty: 'easy' };
  expect(load({ 'examples.jsonl': `# mine\r\n\r\n${JSON.stringify(example)}` }).examples).toEqual([example]);
});

describe('catalog.json', () => {
  const providers = 'providers: {mine: {type: openai, base_url: "https://a.example/v1", catalog: maker}}';
  const stored = {
    fetched: '2026-07-01T00:00:00Z',
    source: 'https://models.dev/api.json',
    providers: {
      other: { models: { m: {} } },
      maker: {
        id: 'maker',
        models: {
          m: {
            context: 400_000,
            output: 64_000,
            tool_call: true,
            input: ['text'],
            cost: { input: 1, output: 4, tiers: [{ above: 272_000, input: 2, output: 6 }] },
          },
        },
      },
    },
  };
  const published = {
    other: { models: { m: { cost: 'free' } } },
    maker: {
      models: {
        m: {
          limit: { context: 400_000, output: 64_000 },
          tool_call: true,
          modalities: { input: ['text'] },
          cost: {
            input: 1,
            output: 4,
            tiers: [{ tier: { type: 'context', size: 272_000 }, input: 2, output: 6 }],
            context_over_200k: { input: 2, output: 6 },
          },
        },
      },
    },
  };

  test.each([
    ["Sibyl's copy", stored],
    ['the models.dev index', published],
  ])('%s is reduced to the configured providers', (_, catalog) => {
    const cost = { input: 1, output: 4, tiers: [{ above: 272_000, input: 2, output: 6 }] };
    expect(load({ 'providers.yaml': providers, 'catalog.json': JSON.stringify(catalog) }).catalog).toEqual({
      mine: { m: { cost, context: 400_000, max_output: 64_000, tools: true, images: false } },
    });
  });

  test('an entry that cannot be read is skipped with a warning, and is not free', () => {
    const catalog = JSON.stringify({ maker: { models: { m: { cost: { input: 1 } } } } });
    const { config, warnings } = parseConfig({ 'providers.yaml': providers, 'catalog.json': catalog });
    expect(modelTerms(config!, 'mine', 'm').price).toBeUndefined();
    expect(warnings).toMatchObject([{ file: 'catalog.json', field: 'maker.models.m.cost.output' }]);
  });
});
