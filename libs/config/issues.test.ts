import { describe, expect, test } from 'vitest';
import { formatIssue } from './load.ts';
import { type ConfigFile, parseConfig } from './parse.ts';

const HASH = 'ab'.repeat(32);
const KEY = `sk-ant-${'Zq7'.repeat(12)}`;

const client = (fields: string) => `clients:\n  - name: a\n    key_sha256: ${HASH}\n    ${fields}\n`;
const provider = (fields: string) => `providers:\n  p:\n    type: openai\n    ${fields}\n`;
const rule = (fields: string) => `profiles:\n  auto:\n    local_model: m\n    rules:\n      - {name: r, ${fields}}\n`;
const example = (text: string) => `${JSON.stringify({ text, task: 'chat', difficulty: 'easy' })}\n`;

type Case = [name: string, file: ConfigFile, text: string, message: RegExp];

describe('errors name the line, the field and the fix', () => {
  test.each<Case>([
    ['a misspelt value', 'clients.yaml', client('policy: hybird'), /:4: clients\[0\]\.policy: .*did you mean hybrid/],
    ['a missing field', 'clients.yaml', client('weight: 2'), /:2: clients\[0\]\.policy: missing; .*local-only, hybrid/],
    [
      'a lost space',
      'clients.yaml',
      client('policy: hybrid\n    budget: {daily_usd:2}'),
      /:5: .*space after the colon/,
    ],
    ['a decimal comma', 'clients.yaml', client('policy: hybrid\n    budget: {daily_usd: 2,50}'), /:5: .*decimal point/],
    [
      'a currency sign',
      'clients.yaml',
      client('policy: hybrid\n    budget: {daily_usd: $2}'),
      /:5: .*must be a number/,
    ],
    ['a negative budget', 'clients.yaml', client('policy: hybrid\n    budget: {daily_usd: -1}'), /:5: .*at least 0/],
    ['no key', 'clients.yaml', 'clients: [{name: a, policy: hybrid}]', /key_sha256: missing/],
    [
      'a key for a built-in client',
      'clients.yaml',
      client('policy: hybrid').replace(': a\n', ': default\n'),
      /:3: .*built-in/,
    ],
    [
      'a repeated name',
      'clients.yaml',
      `${client('policy: hybrid')}  - {name: a, policy: hybrid, key_sha256: ${'cd'.repeat(32)}}`,
      /:5: clients\[1\]\.name/,
    ],
    [
      'a repeated key',
      'clients.yaml',
      `${client('policy: hybrid')}  - {name: b, policy: hybrid, key_sha256: ${HASH}}`,
      /:5: .*same key as a/,
    ],
    ['a tab', 'clients.yaml', 'clients:\n\t- name: a\n', /:2: .*indent with spaces/],
    ['a repeated field', 'clients.yaml', client('name: b'), /:4: .*twice/],
    ['no URL', 'providers.yaml', provider('models: [m]'), /:2: providers\.p\.base_url: .*needs one/],
    ['plain http', 'providers.yaml', provider('base_url: http://127.0.0.1.example.com/v1'), /:4: .*https/],
    ['credentials in a URL', 'providers.yaml', provider('base_url: https://u:pw@a.example/v1'), /:4: .*credentials/],
    [
      'an endpoint URL',
      'providers.yaml',
      provider('base_url: https://a.example/v1/chat/completions'),
      /before the endpoint/,
    ],
    ['a reserved name', 'providers.yaml', 'providers:\n  local: {type: anthropic}', /:2: .*reserved/],
    [
      'a misspelt field',
      'profiles.yaml',
      rule('route: local, when: {sensitiv: true}'),
      /:5: .*when\.sensitiv: .*did you mean sensitive/,
    ],
    ['one label for a list', 'profiles.yaml', rule('route: local, when: {task: code}'), /:5: .*must be a list/],
    ['a profile as a route', 'profiles.yaml', rule('route: auto'), /:5: .*not a route/],
    ['a route with no model', 'profiles.yaml', rule('route: p/'), /:5: .*after the slash/],
    ['a bare star', 'profiles.yaml', 'profiles:\n  auto:\n    local_model: *\n', /:3: .*in quotes/],
    ['a word taken for an anchor', 'profiles.yaml', 'sensitive_words:\n  - *x\n', /:2: .*in quotes/],
    ['a word taken for a tag', 'profiles.yaml', 'sensitive_words:\n  - !top secret\n', /:2: .*in quotes/],
    ['curly quotes', 'profiles.yaml', 'sensitive_words: [“a b”]', /straight quotes/],
    ['a no-break space', 'profiles.yaml', 'aliases:\n  a:\u00a0b\n  c: d', /:2: .*no-break space/],
    ['a code fence', 'profiles.yaml', '```yaml\naliases: {}\n```', /:1: .*code fence/],
    ['an alias of local', 'profiles.yaml', 'aliases: {a: local}', /only inside a profile/],
    ['a blank word', 'profiles.yaml', 'sensitive_words: [" "]', /sensitive_words\[0\]/],
    ['a limit', 'profiles.yaml', 'classifier: {k: 51}', /classifier\.k: too large; give at most 50/],
    ['an alias loop', 'profiles.yaml', 'aliases:\n  a: a', /:2: aliases\.a: .*loop/],
    [
      'an unknown profile',
      'profiles.yaml',
      `${rule('route: local')}aliases: {a: "auto:atuo"}`,
      /:6: .*did you mean auto/,
    ],
    ['a prototype', 'profiles.yaml', 'aliases:\n  __proto__: m', /:2: .*reserved/],
    ['an anchor inside itself', 'profiles.yaml', 'sensitive_words: &a [*a]', /nested too deeply/],
    ['absurd nesting', 'profiles.yaml', `aliases: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested too deeply/],
    ['a merge of no map', 'profiles.yaml', 'aliases: {<<: 1}', /merges something other than a map/],
    ['broken JSON', 'examples.jsonl', `# c\n${example('a')}{"text":`, /:3: not valid JSON/],
    ['a text over the byte limit', 'examples.jsonl', example('é'.repeat(2001)), /:1: text: .*4000 bytes/],
    ['too many examples', 'examples.jsonl', example('a').repeat(5001), /:5001: more than 5000/],
    ['a repeated model', 'models.json', '[\n{"id": "a"},\n{"id": "a"}\n]', /:3: \[1\]\.id/],
    ['a file cut short', 'models.json', '[\n{"id": "a"}', /^models\.json:2: /],
    ['a web page', 'catalog.json', '<html>', /^catalog\.json: not valid JSON/],
  ])('%s', (_, file, text, message) => {
    const { config, errors } = parseConfig({ [file]: text });
    expect(config).toBeUndefined();
    expect(errors.map(formatIssue)).toEqual([expect.stringMatching(message)]);
  });

  test("a client may not have the administrator's key", () => {
    const { errors } = parseConfig({}, { admin: HASH, default: HASH });
    expect(errors).toMatchObject([{ cause: 'default has the same key as the administrator' }]);
  });

  test('a file full of errors gives a bounded report', () => {
    expect(parseConfig({ 'clients.yaml': `clients:\n${'  - {}\n'.repeat(500)}` }).errors).toHaveLength(50);
  });
});

describe('warnings leave the configuration usable', () => {
  const priced = (price: string) => provider(`base_url: https://a.example\n    prices: {m: {${price}}}`);
  const others = { 'providers.yaml': 'providers: {anthropic: {type: anthropic}}' };

  test.each<Case>([
    ['a misspelt provider', 'profiles.yaml', rule('route: antropic/m'), /:5: .*local model id; did you mean anthropic/],
    ['a misspelt keyword', 'profiles.yaml', rule('route: Local'), /did you mean local/],
    ['a provider alone', 'profiles.yaml', rule('route: anthropic'), /write anthropic\/<model>/],
    ['an unpriced route', 'profiles.yaml', rule('route: anthropic/new'), /has no price/],
    ['an unknown client', 'profiles.yaml', rule('route: local, when: {clients: [defualt]}'), /did you mean default/],
    [
      'a rule behind a catch-all',
      'profiles.yaml',
      `${rule('route: local')}      - {name: s, route: x}`,
      /:6: .*never runs/,
    ],
    [
      'a dial with no teacher',
      'profiles.yaml',
      `${rule('route: anthropic/claude-sonnet-5-5')}    quality: 0.9`,
      /calibrate: true/,
    ],
    ['a condition with no value', 'profiles.yaml', rule('route: local, when: {stream: }'), /stream: has no value/],
    ['half a price', 'providers.yaml', priced('input: 1'), /output: missing, so 10 stands in/],
    ['a long price that never applies', 'providers.yaml', priced('input: 1, output: 2, long_input: 2'), /long_above/],
  ])('%s', (_, file, text, message) => {
    const { config, warnings } = parseConfig({ ...others, [file]: text });
    expect(config).toBeDefined();
    expect(warnings.map(formatIssue)).toEqual([expect.stringMatching(message)]);
  });

  test('a local id with a slash is fine once models.json lists it', () => {
    const texts = { 'profiles.yaml': rule('route: Qwen/Qwen3-32B') };
    expect(parseConfig(texts).warnings).toHaveLength(1);
    expect(parseConfig({ ...texts, 'models.json': '[{"id": "Qwen/Qwen3-32B"}]' }).warnings).toEqual([]);
  });
});

test.each<[ConfigFile, string]>([
  ['clients.yaml', `clients: [{name: a, policy: hybrid, key_sha256: ${KEY}}]`],
  ['clients.yaml', `clients: [{name: ${KEY}, policy: ${KEY}, key:${KEY}}]`],
  ['clients.yaml', `clients: *${KEY}`],
  ['clients.yaml', `clients: [] ${KEY}`],
  ['providers.yaml', provider(`api_key: ${KEY}`)],
  ['providers.yaml', provider(`key_env: ${KEY}`)],
  ['providers.yaml', provider(`base_url: https://a.example/v1?key=${KEY}`)],
  ['providers.yaml', `providers: {${KEY}: {type: anthropic}}`],
  ['profiles.yaml', `allowed_secrets: [${KEY}]`],
  ['examples.jsonl', KEY],
  ['catalog.json', KEY],
])('a key pasted into %s is refused and never quoted (%#)', (file, text) => {
  const { errors, warnings } = parseConfig({ [file]: text });
  expect(errors).not.toEqual([]);
  expect(JSON.stringify([errors, warnings])).not.toContain('Zq7');
});
