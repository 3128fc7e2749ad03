import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { CatalogModels } from '../config/schemas/catalog.ts';
import { type PriceEntry, providerSchema } from '../config/schemas/providers.ts';
import type { RequestFacts } from '../protocol/types.ts';
import { cost } from './cost.ts';
import { toNanos, toUsd } from './money.ts';
import { modelTerms } from './terms.ts';
import type { Usage } from './types.ts';
import { worstCase } from './worst-case.ts';

function termsOf(model: string, prices: Record<string, PriceEntry> = {}, catalog: CatalogModels = {}) {
  const providers = { p: providerSchema.parse({ type: 'anthropic', prices }) };
  return modelTerms({ providers, catalog: { p: catalog } }, 'p', model);
}

const priced = (entry: PriceEntry) => termsOf('m', { m: entry });

function usage(tokens: Partial<Usage>): Usage {
  return { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, estimated: false, ...tokens };
}

function facts(changes: Partial<RequestFacts>): RequestFacts {
  return {
    protocol: 'chat',
    model: 'm',
    stream: false,
    choices: 1,
    maxInputTokens: 1000,
    promptTokens: 300,
    pointsElsewhere: false,
    hasImages: false,
    hasTools: false,
    jsonSchema: false,
    inToolLoop: false,
    ...changes,
  };
}

describe('modelTerms', () => {
  const model = 'claude-sonnet-5';
  const catalog = { [model]: { cost: { input: 3, output: 15 }, context: 200_000, tools: true } };

  test("the operator's price beats the catalog's, which beats the built-in one", () => {
    expect(termsOf(model).price).toMatchObject({ input: 2, output: 10 });
    expect(termsOf(model, {}, catalog).price).toMatchObject({ input: 3, output: 15 });
    const terms = termsOf(model, { [model]: { input: 1, output: 5 } }, catalog);
    expect(terms).toMatchObject({ price: { input: 1, output: 5 }, context: 200_000, tools: true });
  });

  test('an entry with only limits keeps the listed price, and makes nothing free', () => {
    expect(termsOf(model, { [model]: { context: 9 } }, catalog)).toMatchObject({ price: { input: 3 }, context: 9 });
    expect(priced({ context: 9 }).price).toBeUndefined();
  });

  test.each(['-20260630', '-2026-06-30', '@20260630', '-latest'])('an id ending in %s finds its entry', (suffix) => {
    expect(termsOf(model + suffix)).toEqual(termsOf(model));
  });

  test("a release's own listing beats that of its plain name", () => {
    const dated = `${model}-20260630`;
    expect(termsOf(dated, {}, { ...catalog, [dated]: { cost: { input: 5, output: 20 } } }).price!.input).toBe(5);
  });

  test.each(['claude-sonnet-5-9', 'constructor', '__proto__'])('%s has no price', (name) => {
    expect(termsOf(name).price).toBeUndefined();
  });

  test('missing cache and long prices are never zero', () => {
    expect(priced({ input: 2, output: 10, long_above: 100 }).price).toEqual({
      ...{ input: 2, output: 10, cacheRead: 2, cacheWrite: 2.5, cacheWriteLong: 4 },
      tiers: [{ above: 100, input: 4, output: 20, cacheRead: 4, cacheWrite: 5, cacheWriteLong: 8 }],
    });
  });
});

describe('cost', () => {
  test('each cached token is billed once, at the price of its lifetime', () => {
    const tokens = usage({ input: 10, cacheRead: 5000, cacheWrite: 1000, cacheWriteLong: 2000, output: 100 });
    expect(toUsd(cost(termsOf('claude-sonnet-5').price!, tokens))).toBe(0.01252);
  });

  test('a long prompt, cached tokens included, is billed wholly at the long prices', () => {
    const price = termsOf('claude-haiku-5-5').price!;
    expect(cost(price, usage({ cacheRead: 100_000, output: 1000 }))).toBe(toNanos(0.0015));
    expect(cost(price, usage({ input: 1, cacheRead: 100_000, output: 1000 }))).toBe(toNanos(0.0075005));
  });

  test('only a true fraction is rounded up', () => {
    expect(cost(priced({ input: 1.1, output: 0 }).price!, usage({ input: 100 }))).toBe(110_000);
    expect(cost(priced({ input: 0.0001, output: 0 }).price!, usage({ input: 1 }))).toBe(1);
  });
});

describe('worstCase', () => {
  const terms = priced({ input: 2, output: 10, context: 50_000, max_output: 8000 });

  test.each<[string, Partial<RequestFacts>, object]>([
    ["no allowance holds the model's maximum", {}, { outputTokens: 8000, minOutputTokens: 256 }],
    ["an allowance stops at the model's maximum", { maxOutputTokens: 128_000 }, { outputTokens: 8000 }],
    ['a small allowance is its own minimum', { maxOutputTokens: 5 }, { outputTokens: 5, minOutputTokens: 5 }],
    ['tools need more room', { hasTools: true }, { minOutputTokens: 1024 }],
    ['every choice is held', { choices: 3 }, { nanosPerOutputToken: 30_000 }],
    ['embeddings have no output', { choices: 0 }, { nanosPerOutputToken: 0, outputTokens: 0, minOutputTokens: 0 }],
    ['input elsewhere holds the context', { pointsElsewhere: true }, { inputNanos: 200_000_000 }],
  ])('%s', (_, changes, expected) => {
    expect(worstCase(terms, facts(changes))).toMatchObject(expected);
  });

  test('the dearest cache write is held', () => {
    expect(worstCase(terms, facts({})).inputNanos).toBe(4_000_000);
  });

  test("no usage within a request's bounds costs more", () => {
    const usd = fc.integer({ min: 0, max: 1_000_000 }).map((n) => n / 7000);
    const tokens = fc.integer({ min: 1, max: 300_000 });
    const share = fc.oneof(fc.constantFrom(0, 1), fc.double({ min: 0, max: 1, noNaN: true }));
    const prices = { input: usd, output: usd, cache_read: usd, cache_write: usd, cache_write_1h: usd };
    const entries = fc.record(
      { ...prices, long_above: tokens, long_input: usd, long_output: usd, context: tokens, max_output: tokens },
      { requiredKeys: ['input', 'context', 'max_output'] },
    );
    const requests = fc.record({
      maxInputTokens: tokens,
      maxOutputTokens: fc.option(tokens, { nil: undefined }),
      choices: fc.integer({ min: 0, max: 8 }),
      pointsElsewhere: fc.boolean(),
    });
    const shares = fc.tuple(share, share, share, share, share);

    const property = fc.property(entries, requests, shares, (entry, request, used) => {
      let left = Math.max(request.maxInputTokens, request.pointsElsewhere ? entry.context : 0);
      const take = (part: number) => {
        const taken = Math.floor(left * part);
        left -= taken;
        return taken;
      };
      const real = usage({
        cacheWriteLong: take(used[0]),
        cacheWrite: take(used[1]),
        cacheRead: take(used[2]),
        input: take(used[3]),
        output: Math.floor(Math.min(request.maxOutputTokens ?? Infinity, entry.max_output) * request.choices * used[4]),
      });
      const model = priced(entry);
      const worst = worstCase(model, facts(request));
      expect(cost(model.price!, real)).toBeLessThanOrEqual(
        worst.inputNanos + worst.outputTokens * worst.nanosPerOutputToken,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
