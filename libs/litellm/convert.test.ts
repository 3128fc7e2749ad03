import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { convertLitellm } from './convert.ts';

const convert = (text: string, env = {}) => convertLitellm(parse(text), env);
const model = (name: string, params: string) => `\n  - { model_name: "${name}", litellm_params: { ${params} } }`;
const models = (...entries: string[]) => `model_list:${entries.join('')}\n`;
const lostIn = (text: string) => convert(text).lost.map(({ where }) => where);

test.each([
  ['model: gpt-4o', 'openai/gpt-4o', { base_url: 'https://api.openai.com/v1', key_env: 'OPENAI_API_KEY' }],
  [
    'model: claude-sonnet-5, api_key: os.environ/MINE',
    'anthropic/claude-sonnet-5',
    { type: 'anthropic', key_env: 'MINE' },
  ],
  ['model: openrouter/meta/llama', 'openrouter/meta/llama', { base_url: 'https://openrouter.ai/api/v1' }],
  [
    'model: gemini/flash, rpm: 1_000, timeout: 30',
    'gemini/flash',
    { catalog: 'google', limits: { requests_per_minute: 1000 }, timeout_seconds: 30 },
  ],
  [
    'model: azure/mine, api_base: "https://x.openai.azure.com/"',
    'azure/mine',
    { base_url: 'https://x.openai.azure.com/openai/v1' },
  ],
  [
    'model: groq/m, input_cost_per_token: 1.1e-6, output_cost_per_token: 0',
    'groq/m',
    { prices: { m: { input: 1.1, output: 0 } } },
  ],
])('%s', (params, route, provider) => {
  const { additions } = convert(models(model('a', params)));
  expect(additions.aliases).toEqual({ a: route });
  expect(Object.values(additions.providers)).toMatchObject([provider]);
});

test("another host gets neither the vendor's key nor its prices", () => {
  const { providers } = convert(
    models(model('a', 'model: openai/gpt-4o, api_base: "https://llm.example.com/v1"')),
  ).additions;
  expect(providers).toEqual({
    'llm-example-com': { type: 'openai', base_url: 'https://llm.example.com/v1', models: ['gpt-4o'] },
  });
});

test.each([
  ['base_url', 'model: gpt-4o, base_url: "https://llm.example.com/v1", api_key: os.environ/OPENAI_API_KEY', {}],
  ['OPENAI_API_BASE', 'model: gpt-4o', { OPENAI_API_BASE: 'https://llm.example.com/v1' }],
])('an address in %s keeps the key from the vendor', (_, params, env) => {
  expect(Object.values(convert(models(model('a', params)), env).additions.providers)).toMatchObject([
    { base_url: 'https://llm.example.com/v1', key_env: 'OPENAI_API_KEY' },
  ]);
});

test.each(['model: gpt-4o, litellm_credential_name: stored', 'model: litellm_proxy/gpt-4o, api_key: inner'])(
  'with no known address, %s is not sent to the vendor',
  (params) => {
    expect(lostIn(models(model('a', params)))).toEqual(['model_list[0] (a)']);
  },
);

test('keys that LiteLLM reads unasked are carried', () => {
  const text = `${models(model('a', 'model: gpt-4o'))}environment_variables: { OPENAI_API_KEY: written }`;
  expect(convert(text, { LITELLM_MASTER_KEY: 'master' }).additions).toMatchObject({
    keys: { openai: 'written' },
    clients: { litellm: { key_sha256: hash('sha256', 'master') } },
  });
});

test('a server of your own becomes a local model', () => {
  const { additions, changed } = convert(
    models(model('a', 'model: hosted_vllm/Qwen/Q3, api_base: "http://gpu.example:8000/v1"')),
  );
  expect(additions).toMatchObject({ aliases: { a: 'local/Qwen/Q3' }, providers: {} });
  expect(changed[0]!.what).toContain('TURNOUT_LLAMA_SWAP_URL=http://gpu.example:8000');
});

test('a group and its fallbacks become a profile, and embeddings keep one route', () => {
  const { additions, lost } = convert(
    `${models(
      model('Smart.1', 'model: gpt-4o, api_key: one, order: 2'),
      model('Smart.1', 'model: gpt-4o, api_key: two, order: 1'),
      model('spare', 'model: claude-sonnet-5'),
      model('vectors', 'model: text-embedding-3-small'),
      model('vectors', 'model: mistral/mistral-embed'),
    )}router_settings: { fallbacks: [{ Smart.1: [spare, gone] }], model_group_alias: { old: { model: Smart.1 } } }`,
  );
  expect(additions.keys).toEqual({ openai: 'two', 'openai-2': 'one' });
  expect(additions.profiles).toMatchObject({
    'smart-1': { rules: [{ route: 'openai/gpt-4o' }], fallback: ['openai-2/gpt-4o', 'anthropic/claude-sonnet-5'] },
  });
  expect(additions.aliases).toMatchObject({
    'Smart.1': 'auto:smart-1',
    old: 'auto:smart-1',
    vectors: 'openai-3/text-embedding-3-small',
  });
  expect(lost.map(({ where }) => where)).toEqual(['router_settings.fallbacks', 'model vectors']);
});

test("a vendor's pattern gets the provider of that name", () => {
  const text = models(
    model('a', 'model: gpt-4o, api_key: other'),
    model('openai/*', 'model: "openai/*"'),
    model('*', 'model: "groq/*"'),
  );
  expect(convert(text).additions.aliases).toEqual({ a: 'openai-2/gpt-4o' });
  expect(lostIn(text)).toEqual(['model *']);
});

test.each([
  ['30d', { monthly_usd: 70 }],
  ['1mo', { monthly_usd: 70 }],
  ['24h', { daily_usd: 70 }],
  ['daily', { daily_usd: 70 }],
  ['7d', { daily_usd: 10 }],
  ['60d', { monthly_usd: 35 }],
  ['1h', { daily_usd: 70 }],
])('a budget for %s is not loosened', (duration, budget) => {
  expect(convert(`litellm_settings: { max_budget: 70, budget_duration: ${duration} }`).additions.budget).toEqual(
    budget,
  );
});

test('whatever is not carried is listed, and no note quotes a key', () => {
  const text = `${models(
    model('a', 'model: bedrock/m, aws_secret_access_key: hunter2'),
    model('b', 'model: gpt-4o, api_key: hunter2, temperature: 0'),
    model('c', 'model: openai/m, api_base: os.environ/UNSET'),
    model('d', 'model: openai/m, api_base: "https://me:hunter2@llm.example.com"'),
  )}general_settings: { master_key: hunter2, database_url: hunter2 }\nguardrails: []`;
  expect(lostIn(text)).toEqual([
    'model_list[0] (a)',
    'model_list[1] (b).litellm_params.temperature',
    'model_list[2] (c).litellm_params.api_base',
    'model_list[2] (c)',
    'model_list[3] (d)',
    'general_settings.database_url',
    'guardrails',
  ]);
  const { lost, changed } = convert(text);
  expect(JSON.stringify([lost, changed])).not.toContain('hunter2');
});
