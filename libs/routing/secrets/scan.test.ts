import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../config/parse.ts';
import { findSecrets } from './scan.ts';

const configWith = (settings = {}) =>
  parseConfig({ 'profiles.yaml': JSON.stringify({ fingerprint_salt: 'salt', ...settings }) }).config!;
const config = configWith();
const chat = (content) => ({ model: 'auto', messages: [{ role: 'user', content }] });
const detectors = (json, using = config) => findSecrets(json, using).map((finding) => finding.detector);

// Secrets are put together at run time, so that secret scanners leave this file alone.
const random = (length) => 'q7Zr2Lm9Xk4Tb8Wn3Vc6Hd5Jf1Gs0PyA'.repeat(8).slice(0, length);
const WEAK = ['hunter', '2secret'].join('');
const AWS = ['AKIA', random(16).toUpperCase()].join('');
const pem = (body) => ['-----BEGIN RSA', `PRIVATE KEY-----${body}`].join(' ');

const KEYS = [
  ['anthropic-key', `sk-ant-api03-${random(40)}`],
  ['openai-key', `sk-${random(48)}`],
  ['openai-key', `sk-proj-${random(20)}_-${random(40)}`],
  ['openai-key', `sk-or-v1-${'3f'.repeat(32)}`],
  ['aws-access-key', AWS],
  ['aws-access-key', `ASIA${random(16).toUpperCase()}`],
  ['github-token', `ghp_${random(36)}`],
  ['github-token', `github_pat_${random(22)}_${random(59)}`],
  ['gitlab-token', `glpat-${random(20)}`],
  ['slack-token', `xoxb-1234567890-${random(24)}`],
  ['slack-webhook', `https://hooks.slack.com/services/T01ABCDEF/B01ABCDEF/${random(24)}`],
  ['google-key', `AIza${random(35)}`],
  ['google-oauth-secret', `GOCSPX-${random(28)}`],
  ['stripe-key', `sk_live_${random(24)}`],
  ['stripe-key', `whsec_${random(32)}`],
  ['huggingface-token', `hf_${random(34)}`],
  ['npm-token', `npm_${random(36)}`],
  ['pypi-token', `pypi-AgE${random(70)}`],
  ['docker-token', `dckr_pat_${random(27)}`],
  ['groq-key', `gsk_${random(52)}`],
  ['xai-key', `xai-${random(80)}`],
  ['digitalocean-token', `dop_v1_${'3f'.repeat(32)}`],
  ['shopify-token', `shpat_${'3f'.repeat(16)}`],
  ['sendgrid-key', `SG.${random(22)}.${random(43)}`],
  ['age-key', `AGE-SECRET-KEY-1${random(58).toUpperCase()}`],
  ['jwt', `eyJ${random(20)}.eyJ${random(30)}.${random(43)}`],
  ['private-key', pem(`\n${random(64)}\n-----END RSA PRIVATE KEY-----`)],
  ['private-key', pem('')],
].map(([detector, key]) => ({ detector, key }));

const LEAKS = [
  `DB_PASSWORD=${WEAK}`,
  'HOST=db\r\nDB_PASSWORD=swordfish\r\nPORT=5432',
  'export PGPASSWORD=swordfish && psql',
  'DB_PASS="p@ss-w0rd"',
  'DB_PASSWORD=my-Own-pw7',
  `SPLUNK_TOKEN=${random(20)}`,
  `PASS=${WEAK}`,
  'MYSQL_PWD=k9(Lx]2.vQ',
  'docker run -e POSTGRES_PASSWORD=mysecretpassword postgres',
  `AWS_SECRET_ACCESS_KEY=${random(20)}/${random(19)}`,
  `aws_secret_access_key = ${random(40)}`,
  `DATADOG_KEY=${'3fa9'.repeat(8)}`,
  `SECRET_KEY = 'django-insecure-${random(9)}#(@${random(9)}'`,
  `//registry.npmjs.org/:_authToken=${random(36)}`,
  `password: ${WEAK}`,
  `my login is bob, password: ${WEAK}, can you check it?`,
  `My password is ${WEAK}.`,
  `The password for the staging database is ${WEAK}`,
  `**Password:** ${WEAK}`,
  `API key: ${random(24)}`,
  `token=${'abcdefgh'}12345678`,
  'db:\n  password: yG(g/p_-zS.B7zEQp\n',
  'db:\n  password: swordfish\n  port: 5432',
  'db:\n  password: correct-horse-battery-staple # rotate',
  'environment:\n  POSTGRES_PASSWORD: SuperSecret',
  `env:\n  - name: DB_PASSWORD\n    value: "${WEAK}"`,
  `{"password": "${WEAK}"}`,
  '{"password":"correct horse battery staple"}',
  '{"password": "SuperSecretPassword"}',
  '{"password": "Пароль2024x"}',
  `{"clientSecret": "${random(12)}"}`,
  `const apiKey: string = '${random(32)}';`,
  `password: str = "${WEAK}"`,
  `dbPassword := "${WEAK}"`,
  `'password' => '${WEAK}',`,
  `os.environ["API_TOKEN"] = "${random(20)}"`,
  `connect(user="bob", password="swordfish")`,
  `spring.datasource.password=${WEAK}`,
  `Server=db;User Id=sa;Password=${WEAK};Encrypt=true`,
  `<password>${WEAK}</password>`,
  `<add key="SmtpPassword" value="${WEAK}"/>`,
  `mysql --password ${WEAK} -h db`,
  `machine db.internal login bob password ${WEAK}`,
  `CREATE USER bob IDENTIFIED BY '${WEAK}';`,
  `ALTER ROLE bob WITH PASSWORD 'swordfish';`,
  `postgres://bob:${WEAK}@db.internal:5432/app`,
  `https://admin:${WEAK}@example.com/`,
  'redis://:swordfish@cache:6379',
  `https://api.internal/v1?user=bob&api_key=${random(20)}&page=2`,
  `curl -s -H "Authorization: Bearer ${random(32)}" https://api.internal`,
  `Authorization: Basic ${btoa(`bob:${WEAK}`)}`,
  `curl -s \\\n  -u bob:${WEAK} https://api.internal`,
];

const HARMLESS = [
  'How do I reset my password? The password is incorrect, it says.',
  'The secret: everything tastes better with butter.',
  'DB_PASSWORD=\nDB_USER=postgres1',
  'DB_PASSWORD=$DB_PASSWORD',
  'DB_PASSWORD=$' + '{VAULT_DB1}',
  'DB_PASSWORD=$(cat /run/secrets/db1)',
  'OPENAI_API_KEY=your-api-key-here',
  'API_KEY=<paste-key-1>',
  'PWD=/home/bob/project1',
  'password: "{{ vault_db1 }}"',
  'password: "********"',
  'password: string;',
  'API_KEY: z.string().min(1),',
  'SECRET_KEY: Optional[str]',
  'secret: Uint8Array',
  'password = request.form["password"]',
  'password = getpass.getpass()',
  'connect(password=password, token=access_token)',
  'const token = await fetchToken2(user);',
  'apiKey: process.env.OPENAI_API_KEY,',
  'if (password === confirmation1) {',
  '{"password": "Enter your password", "confirmPassword": "auth.confirmPassword"}',
  `{"nextPageToken": "${random(40)}", "key": "${random(20)}", "publicKey": "${random(40)}"}`,
  '--- PASS: TestLogin/ipv4 (0.00s)',
  'arn:aws:secretsmanager:us-east-1:123456789012:secret:db-a1b2c3',
  'eos_token: "<|im_end|>"',
  'const API_KEY_HEADER = "x-api-key", apiKey = "x-api-key";',
  'postgres://user:password@localhost/db and http://localhost:8080/a@b',
  'Authorization: Bearer YOUR_TOKEN, or a bearer instrument',
  `class="sk-fading-circle-with-a-very-long-name-indeed" task-${random(40)}`,
  `if (line === '${pem('')}') start();`,
  `![coverage](https://codecov.io/gh/a/b/badge.svg?token=${random(10)})`,
  `it('logs in', () => expect(login({ password: 'peanuts' })).toBe(true));`,
];

describe('detectors', () => {
  it.each(KEYS)('finds a $detector', ({ detector, key }) => {
    expect(detectors(chat(`Use ${key} for this.`))).toEqual([detector]);
    expect(detectors(chat(JSON.stringify({ text: `first line\n${key} last` })))).toEqual([detector]);
  });

  it.each(LEAKS)('finds the secret in %j, however often it is quoted', (text) => {
    const findings = findSecrets(chat(text), config);
    expect(findings).toHaveLength(1);
    const quoted = JSON.stringify({ file: `# notes\n${text}\n` });
    expect(findSecrets(chat(quoted), config)).toEqual(findings);
    expect(findSecrets(chat(JSON.stringify([quoted])), config)).toEqual(findings);
  });

  it.each(HARMLESS)('passes %j', (text) => {
    expect(detectors(chat(text))).toEqual([]);
    expect(detectors(chat(JSON.stringify({ file: `${text}\n` })))).toEqual([]);
  });

  it('finds a strong password in test code', () => {
    expect(detectors(chat(`expect(login({ password: '${random(12)}' }))`))).toEqual(['password']);
  });

  it('reads the escapes that some JSON writers use for plain characters', () => {
    expect(detectors(chat(`{"env":"DB_PASSWORD\\u003d${WEAK}"}`))).toEqual(['password']);
    expect(detectors(chat(`{"url":"mysql:\\/\\/bob:${WEAK}@db"}`))).toEqual(['url-password']);
  });

  // A quadratic pattern needs minutes for one of these, and so runs into the test's time limit.
  const prefixes = KEYS.flatMap(({ key }) => [3, 4, 5, 8, 12, 34].map((length) => key.slice(0, length)));
  const leads = [
    'password=',
    'token:',
    'password="',
    'password is ',
    'password for ',
    'key value:',
    ' :',
    '\\',
    '://a:',
  ];
  it('finishes on every prefix repeated', () => {
    for (const unit of new Set([...prefixes, ...leads, 'bearer ', 'curl -u ', 'authorization: ', 'eyJa.', ' eyJ'])) {
      const text = `${unit.repeat(200_000 / unit.length)} ${AWS}`;
      expect(detectors(chat(text)), unit).not.toEqual([]);
    }
  });
});

describe('where it looks', () => {
  const env = `DB_PASSWORD=${WEAK}`;
  const call = { id: 'c1', type: 'function', function: { name: 'login', arguments: `{"password":"${WEAK}"}` } };
  it.each([
    ['messages[1]', { messages: [{ content: 'hi' }, { role: 'assistant', tool_calls: [call] }] }],
    ['messages[0]', chat([{ type: 'tool_use', id: 't1', name: 'login', input: { db: { password: WEAK } } }])],
    ['messages[0]', chat([{ type: 'tool_use', input: { password: 90817263 } }])],
    ['messages[0]', chat([{ type: 'tool_use', input: { env: [{ name: 'DB_PASSWORD', value: WEAK }] } }])],
    ['messages[0]', chat([{ type: 'tool_use', input: { [AWS]: true } }])],
    ['messages[0]', chat([{ type: 'tool_result', content: [{ type: 'text', text: env }] }])],
    ['messages[0]', chat([{ type: 'image_url', image_url: { url: `https://bob:${WEAK}@host/a.png` } }])],
    ['messages[0]', chat(`data:image/png;base64,AAAA and ${env}`)],
    ['system', { system: env }],
    ['instructions', { instructions: env }],
    ['input[0]', { input: [{ type: 'function_call_output', output: env }] }],
    ['prompt', { prompt: env }],
    ['tools[0]', { tools: [{ name: 'query', description: `Connects with ${env}` }] }],
    ['tools[0]', { tools: [{ type: 'mcp', headers: { Authorization: `Bearer ${random(30)}` } }] }],
    ['metadata', { metadata: { api_key: random(20) } }],
    ['body', { [AWS]: true }],
    ['body', { documents: [env] }],
  ])('finds a secret in %s', (where, json) => {
    expect(findSecrets(json, config)).toMatchObject([{ where }]);
  });

  it('survives any depth', () => {
    let nested: unknown = env;
    for (let depth = 0; depth < 100_000; depth++) nested = [{ inner: nested }];
    expect(detectors(chat(nested))).toEqual(['password']);
  });
});

describe('sensitive words', () => {
  const words = configWith({ sensitive_words: ['Project Müller', 'c++ (x)', 'user'] });

  it.each(['PROJECT MÜLLER', 'subproject\nmüllers', 'project mu\u0308ller', '"project m\\u00fcller"', 'C++ (X)'])(
    'finds %j',
    (text) => expect(detectors(chat(text), words)).toEqual(['sensitive-word']),
  );

  it("ignores the protocol's own words", () => {
    expect(detectors(chat('hello'), words)).toEqual([]);
  });

  it('finds a word that an allowed one overlaps', () => {
    const sensitive_words = ['acme', 'acme merger', 'merger plan'];
    const print = (text) => findSecrets(chat(text), configWith({ sensitive_words }))[0]!.fingerprint;
    const lifted = configWith({ sensitive_words, allowed_secrets: [print('acme merger'), print('merger plan')] });
    expect(detectors(chat('the acme merger'), lifted)).toEqual(['sensitive-word']);
    const shorter = configWith({ sensitive_words, allowed_secrets: [print('acme')] });
    expect(detectors(chat('the acme merger'), shorter)).toEqual(['sensitive-word']);
  });
});

describe('fingerprints', () => {
  const print = (text, using = config) => findSecrets(chat(text), using)[0]!.fingerprint;

  it('depend on the secret and the salt alone', () => {
    expect(print(`password: ${WEAK}`)).toBe(print(`postgres://bob:${WEAK}@db`));
    expect(print(`password: ${WEAK}`)).not.toBe(print(`password: ${WEAK}1`));
    expect(print(AWS)).not.toBe(print(AWS, configWith({ fingerprint_salt: 'other' })));
    expect(print(pem(`\n${random(64)}A`))).not.toBe(print(pem(`\n${random(64)}B`)));
  });

  it('stay the same from release to release, since operators write them down', () => {
    expect(print(AWS)).toMatchInlineSnapshot(`"a25daf428e48f924"`);
    expect(print(AWS, configWith({ fingerprint_salt: '' }))).toMatchInlineSnapshot(`"b3a00e7d18c02146"`);
  });

  it('lift one secret from every detector that sees it', () => {
    const text = `AWS_ACCESS_KEY=${AWS}`;
    expect(detectors(chat(text), configWith({ allowed_secrets: [print(text)] }))).toEqual([]);
  });

  it('never let allowed secrets hide another', () => {
    const lines = Array.from({ length: 50 }, (_, i) => `DB_PASSWORD=${WEAK}${i}`);
    const allowing = configWith({ allowed_secrets: lines.slice(0, -1).map((line) => print(line)) });
    expect(findSecrets(chat(lines.join('\n')), config)).toHaveLength(5);
    expect(findSecrets(chat(lines.join('\n')), allowing)).toMatchObject([{ fingerprint: print(lines.at(-1)) }]);
  });
});
