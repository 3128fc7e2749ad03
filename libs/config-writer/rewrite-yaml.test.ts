import { expect, test } from 'vitest';
import { readYaml, rewriteYaml } from './rewrite-yaml.ts';

function rewritten(text: string, revise: (data: any) => unknown): string {
  const data = structuredClone(readYaml(text) ?? {});
  revise(data);
  const result = rewriteYaml(text, readYaml(text), data);
  expect(readYaml(result)).toEqual(data);
  return result;
}

const CLIENTS = `# Who may call.
clients:
  # The first.
  - name: 007
    key_sha256: 0000000000000000000000000000000000000000000000000000000000000001
    budget:
    models: [a, b]
    allow_hint: yes # for now

  # The second.
  - name: b
    budget: { daily_usd: 2.50, monthly_usd: 20 } # agreed with finance
`;

test('changes one value and nothing else', () => {
  const text = rewritten(CLIENTS, (data) => Object.assign(data.clients[1].budget, { monthly_usd: 30 }));
  expect(text).toBe(CLIENTS.replace('monthly_usd: 20', 'monthly_usd: 30'));
});

test('keeps Windows line ends', () => {
  const crlf = CLIENTS.replaceAll('\n', '\r\n');
  expect(rewritten(crlf, (data) => data.clients.push({ name: 'c' }))).toBe(`${crlf}  - name: c\r\n`);
});

test('moves comments with their item', () => {
  const text = rewritten(CLIENTS, (data) => data.clients.reverse());
  expect(text).toMatch(/# The second\.\n {2}- name: b[\s\S]*# The first\.\n {2}- name: 007/);
});

test('drops the comment of an item that is deleted', () => {
  const text = rewritten(CLIENTS, (data) => data.clients.shift());
  expect(text).not.toContain('The first');
  expect(text).toContain('# Who may call.');
});

test.each(['true', '12', '', 'a: b', '# x', 'two\nlines', '*', 'null', 'a, b'])('writes %j as text', (value) => {
  rewritten(CLIENTS, (data) => Object.assign(data.clients[1].budget, { note: value, [value]: [value] }));
});

test('fills a file that has only comments', () => {
  expect(rewritten('# Ours.\n', (data) => Object.assign(data, { clients: [{ name: 'a' }] }))).toContain('# Ours.');
});

const ANCHORS = `clients:
  - &usual { name: a, budget: &small { daily_usd: 1 }, weight: 2 } # model
  - { name: b, budget: *small }
  - <<: *usual
    name: c
`;

test.each<[string, (data: any) => unknown]>([
  ['under an anchor', (data) => data.clients.splice(0, 1, { name: 'a', budget: { daily_usd: 9 } })],
  ['that deletes an anchor', (data) => data.clients.shift()],
  ['at an alias', (data) => Object.assign(data.clients[1], { budget: { daily_usd: 9 } })],
  ['that removes a merged field', (data) => delete data.clients[2].weight],
])('a change %s reaches nothing else', (_, revise) => {
  rewritten(ANCHORS, revise);
});

const SWITCHED_OFF = `clients:
  - name: a
    budget:
      daily_usd: 1
      # monthly_usd: 9
    # weight: 3
    cache: {} # defaults

  - name: b
    limits:
      concurrency: 2
      # requests_per_minute: 5

  # - name: old

# budget:
#   daily_usd: 100
`;

test('lines that are commented out keep their depth', () => {
  const text = rewritten(SWITCHED_OFF, (data) => Object.assign(data.clients[1].limits, { concurrency: 3 }));
  expect(text).toBe(SWITCHED_OFF.replace('concurrency: 2', 'concurrency: 3'));
});

test("a deleted field takes along no other's comment", () => {
  const text = rewritten(SWITCHED_OFF, (data) => {
    data.clients = [{ name: 'a', cache: { max_mb: 1 } }];
  });
  expect(text).toMatch(/^ {4}# weight: 3\n {4}cache:\s+# defaults\n.*\n\n {2}# - name: old\n\n# budget:/m);
});
