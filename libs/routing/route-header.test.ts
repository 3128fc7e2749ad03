import { validateHeaderValue } from 'node:http';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseHint, routeHeader } from './route-header.ts';

const header = (plan, id) => routeHeader(plan, { id } as any);

it('names the route, and for a profile the rule', () => {
  expect(header({}, 'local/qwen3:8b')).toBe('local/qwen3:8b');
  expect(header({ profile: 'auto', rule: 'too long' }, 'a/b')).toBe('a/b; profile="auto"; rule="too long"');
});

it("keeps users' names from breaking the header", () => {
  expect(header({ profile: 'p', rule: 'é "x"\r\n\\' }, 'a/b;c')).toBe(
    'a/b%3Bc; profile="p"; rule="%C3%A9 \\"x\\"%0D%0A\\\\"',
  );
  const text = fc.string({ unit: 'binary' });
  const isValid = (rule, id) => validateHeaderValue('x-sibyl-route', header({ profile: 'p', rule }, id));
  fc.assert(fc.property(text, text, isValid), { seed: 1 });
});

it.each([
  [undefined, true, 'auto'],
  [' LOCAL ', false, 'local'],
  ['cloud, local', true, 'local'],
  ['Cloud', true, 'cloud'],
  ['cloud', false, 'auto'],
  ['elsewhere', true, 'auto'],
])('reads the hint %j with allow_hint %s as %s', (value, allow_hint, hint) => {
  expect(parseHint(value, { allow_hint } as any)).toBe(hint);
});
