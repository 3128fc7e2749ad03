import { expect, it } from 'vitest';
import { configOf, envelopeOf } from '../../test/support/routing.ts';
import { charge, cutAllowance, quote } from './quote.ts';

const config = configOf({});

/** gpt-test costs 1,000 nanos an input token and 4,000 an output token, and writes 16,000 tokens at most. */
function quoted(facts: object, { model = 'gpt-test', client = 'budgeted', ceiling = undefined, ...job }: any = {}) {
  const asker = config.clients.find(({ name }) => name === client);
  const request = { facts: envelopeOf(facts).facts };
  const route = { id: `openai/${model}`, model, dialect: { kind: 'openai' as const }, maxOutputTokens: ceiling };
  return quote({ class: 'live', client: asker, config, request, startedAt: 0, ...job }, 'openai', route);
}

it.each([
  ['the allowance', { maxOutputTokens: 1000 }, {}, 256, 1000],
  ["the model's maximum, with no allowance", {}, {}, 256, 16_000],
  ["the route's ceiling", { maxOutputTokens: 5000 }, { ceiling: 300 }, 256, 300],
  ['every choice', { maxOutputTokens: 1000, choices: 3 }, {}, 768, 3000],
  ['a larger minimum with tools', { maxOutputTokens: 2000, hasTools: true }, {}, 1024, 2000],
  ['all or nothing for a batch', { maxOutputTokens: 1000 }, { class: 'batch' }, 1000, 1000],
])('a hold covers %s', (_, facts, options, leastTokens, mostTokens) => {
  const { ask, priced } = quoted(facts, options);
  const { inputNanos } = priced!.worst;
  expect(inputNanos).toBeGreaterThanOrEqual(300 * 1000);
  expect([ask.least - inputNanos, ask.most - inputNanos]).toEqual([leastTokens * 4000, mostTokens * 4000]);
});

it('no budget can pay for an unpriced model, and without a budget it holds nothing', () => {
  expect(quoted({}, { model: 'unknown' }).ask.least).toBe(Number.MAX_SAFE_INTEGER);
  expect(quoted({}, { model: 'unknown', client: 'hybrid' }).ask.most).toBe(0);
});

it.each([
  [1, 21e9],
  [1e9, 1e12],
])('an absurd allowance for %i choices holds a sum that the ledger can count', (choices, most) => {
  const price = { type: 'openai', base_url: 'https://api.openai.com/v1', prices: { open: { input: 1, output: 10 } } };
  const options = { model: 'open', client: 'hybrid', config: { ...config, providers: { openai: price } } };
  const priced = quoted({ maxOutputTokens: Number.MAX_SAFE_INTEGER, choices }, options);
  expect(priced.ask.most).toBeLessThanOrEqual(most);
  expect(cutAllowance(priced, priced.ask.most)).toBeUndefined();
});

it('a short hold cuts the allowance to the whole tokens that it pays for', () => {
  const priced = quoted({ maxOutputTokens: 1000, choices: 2 });
  const cuts = [priced.ask.most, priced.ask.most - 1, priced.ask.least].map((held) => cutAllowance(priced, held));
  expect(cuts).toEqual([undefined, 999, 256]);
});

const usage = { input: 10, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 100 };

it.each([
  ['an unsent call nothing', { kind: 'unsent' }, 0],
  ['a refused call nothing', { kind: 'reported', report: {} }, 0],
  ['a lost call its hold', { kind: 'lost' }, 5000],
  ["the upstream's own count, even above the hold", { kind: 'reported', report: { usage } }, 410_000],
  ['an estimate up to the hold', { kind: 'reported', report: { usage: { ...usage, estimated: true } } }, 5000],
])('charges %s', (_, ending: any, nanos) => {
  expect(charge(quoted({}), 5000, ending)).toBe(nanos);
});
