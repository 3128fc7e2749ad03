import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { Gateway } from '../support/gateway.ts';
import { answerOf, errorOf } from '../support/use-gateway.ts';
import { startProvider } from '../upstreams/provider.ts';

const provider = await startProvider({});
let gateway: Gateway;
beforeAll(async () => {
  gateway = await Gateway.start({
    redisUrl: inject('redisUrl'),
    clients: { app: {}, default: {} },
    providers: { router: { upstream: provider, models: ['big'] }, keyless: { upstream: provider } },
    files: { 'keys/keyless': '' },
  });
});
afterAll(() => Promise.all([gateway?.stop(), provider.close()]));

test('with only a provider, the start-up text offers a request that works and says what auto lacks', async () => {
  const [process] = gateway.processes;
  await process!.logged(/"auto" cannot answer yet.*route to a provider in profiles\.yaml/);
  const [, body] = await process!.logged(/^curl .* -d '(.*)'$/);
  const response = await gateway.post('/v1/chat/completions', body, { client: 'default' });
  expect(await answerOf(response)).toBe('Hello from big.');
});

test('a provider without a key says what to write', async () => {
  expect((await errorOf(await gateway.chat('keyless/big'))).message).toMatch(/keys\/keyless.*write none/);
});

test('a provider may have the name of a role', async () => {
  const { url } = await gateway.spawn(['ingress']);
  await gateway.settled();
  const asked = Array.from({ length: 20 }, () => gateway.chat('router/big', 'Hi', {}, { url }).then(answerOf));
  expect(new Set(await Promise.all(asked))).toEqual(new Set(['Hello from big.']));
});
