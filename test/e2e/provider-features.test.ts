import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { Gateway } from '../support/gateway.ts';
import { errorOf, nextCall } from '../support/use-gateway.ts';
import { startProvider } from '../upstreams/provider.ts';

const [first, second] = await Promise.all([startProvider(), startProvider()]);
let gateway: Gateway;
beforeAll(async () => {
  const rules = [
    { name: 'tools', when: { has_tools: true }, route: 'second/big' },
    { name: 'rest', route: 'first/big' },
  ];
  gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    clients: { app: {}, other: {}, thrifty: { budget: { daily_usd: 1 } } },
    providers: {
      first: { upstream: first, speaks: ['responses'] },
      second: { upstream: second, speaks: ['responses'] },
    },
    profiles: { profiles: { auto: { local_model: '*', rules } } },
  });
});
afterAll(() => Promise.all([gateway?.stop(), first.close(), second.close()]));

const respond = (fields: object, client = 'app') =>
  gateway.post('/v1/responses', { model: 'auto', input: 'Go on.', ...fields }, { client });

describe.each([false, true])('a response that a provider stored (streamed: %s)', (stream) => {
  let references: object[];
  beforeAll(async () => {
    const { responses } = gateway.openai();
    const body = { model: 'second/big', input: 'Hi' };
    const { id, output } = await (stream ? responses.stream(body).finalResponse() : responses.create(body));
    references = [{ previous_response_id: id }, { input: [{ type: 'item_reference', id: output[0]!.id }] }];
  });

  test('is continued there, whatever the rules pick', async () => {
    for (const reference of references) {
      const response = await respond(reference);
      expect(response.status).toBe(200);
      expect(response.headers.get('x-sibyl-route')).toMatch(/^second\/big/);
    }
  });

  test('is closed to other providers and other clients', async () => {
    const calls = first.calls.length + second.calls.length;
    for (const reference of references) {
      const elsewhere = await errorOf(await respond({ ...reference, model: 'first/big' }));
      expect(elsewhere).toMatchObject({ status: 400, message: expect.stringContaining('second/big stored') });
      expect((await errorOf(await respond(reference, 'other'))).code).toBe('previous_response_not_found');
    }
    expect(first.calls.length + second.calls.length).toBe(calls);
  });
});

describe('a surcharge', () => {
  test('is closed to a budget, and logged as unpriced for others', async () => {
    const priority = { model: 'first/big', service_tier: 'priority' };
    expect(await errorOf(await respond(priority, 'thrifty'))).toMatchObject({
      code: 'model_unpriced',
      message: expect.stringContaining('`service_tier: priority`'),
    });
    expect(await gateway.decision(await respond(priority))).toMatchObject({ status: 200, unpriced: true });
  });

  test('that is only offered is left out under a budget', async () => {
    const call = nextCall(first);
    const response = await respond({ model: 'first/big', tools: [{ type: 'web_search' }] }, 'thrifty');
    expect([response.status, response.headers.get('x-sibyl-dropped')]).toEqual([200, 'tools.web_search']);
    expect((await call).json.tools).toBeUndefined();
  });
});
