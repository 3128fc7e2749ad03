import { expect, it } from 'vitest';
import { usageOf } from '../../test/support/simulation.ts';
import { ModelWatch } from './model-watch.ts';

const OFFER = { id: 'a', slots: 8, loaded: true };
const call = (fields = {}) => ({ promptTokens: 100, silent: false, sentAt: 0, cold: false, ...fields });

it('moves unbegun calls after a silence, gives up streams later, and avoids the model until it is heard again', () => {
  const watch = new ModelWatch();
  watch.sent(call());
  expect([9000, 10_000, 30_000].map((now) => watch.judge(10_000, now))).toEqual(['none', 'unbegun', 'all']);
  expect(watch.describe(OFFER, 31_000).stalled).toBe(true);
  watch.heard(32_000);
  expect(watch.describe(OFFER, 32_000).stalled).toBeUndefined();
});

it.each([
  ['a long prompt', { promptTokens: 50_000 }],
  ['a load', { cold: true }],
  ['an unstreamed answer', { silent: true }],
])('takes %s for no stall', (_name, fields) => {
  const watch = new ModelWatch();
  watch.sent(call(fields));
  expect(watch.judge(10_000, 100_000)).toBe('none');
});

it('learns the time of a load and of a prefill, unless it is configured', () => {
  const watch = new ModelWatch();
  const [first, second] = [call({ cold: true, firstByteAt: 7000 }), call({ sentAt: 8000, firstByteAt: 8500 })];
  watch.sent(first);
  watch.loaded(7000);
  watch.sent(second);
  for (const each of [first, second]) watch.ended(each, usageOf({ input: 1000, cacheRead: 9000, output: 5 }), 9000);
  expect(watch.describe(OFFER, 9000)).toMatchObject({ loadMs: 7000, prefillTokenMs: 0.5 });
  expect(watch.describe({ ...OFFER, loadMs: 1 }, 9000).loadMs).toBe(1);
});
