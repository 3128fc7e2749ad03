import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, inject, test } from 'vitest';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { LAYOUTS } from '../support/gateway.ts';
import { answerOf, errorOf, useGateway } from '../support/use-gateway.ts';

const PASSWORD = ['vK8', 'q2Lr9', 'xWz41'].join('');
const LEAK = `My .env has DB_PASSWORD=${PASSWORD} and the app will not start.`;
const auto = {
  local_model: 'small',
  rules: [{ name: 'cloud first', route: 'acme/big' }],
  fallback: ['local', 'acme/big'],
};
const clients = { app: {}, home: { policy: 'local-only' }, trusted: { allow_sensitive: true } };

describe.each(LAYOUTS)('%s', (layout) => {
  const scene = useGateway({ layout, clients, profiles: { profiles: { auto } } });

  const toolResult = [
    { role: 'user', content: 'Read the settings' },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } }],
    },
    { role: 'tool', tool_call_id: 'a', content: `{"password": "${PASSWORD}"}` },
  ];
  describe.each([
    ['a secret', LEAK, {}, {}],
    ['a secret in a tool result', '', { messages: toolResult }, {}],
    ['a local-only client', 'Hello', {}, { client: 'home' }],
    ['the local hint', 'Hello', {}, { headers: { 'x-sibyl-route': 'LOCAL' } }],
  ])('%s', (_name, text, fields, asking) => {
    test('reaches no provider by rule, by fallback or by name', async () => {
      const calls = scene.provider.calls.length;
      expect((await scene.gateway.chat('auto', text, fields, asking)).headers.get('x-sibyl-route')).toMatch(
        /^local\/small/,
      );
      scene.node.next({ error: { status: 503 } });
      expect((await scene.gateway.chat('auto', text, fields, asking)).status).toBe(503);
      expect((await scene.gateway.chat('acme/big', text, fields, asking)).status).toBe(403);
      expect(scene.provider.calls).toHaveLength(calls);
    });
  });

  test('a refusal names the finding, and its fingerprint on the allow list lifts it', async () => {
    const { message } = await errorOf(await scene.gateway.chat('acme/big', LEAK));
    expect(message).toContain('messages[0]');
    expect(message).not.toContain(PASSWORD);

    await scene.gateway.configure({
      profiles: { profiles: { auto }, allowed_secrets: [/\b[0-9a-f]{16}\b/.exec(message)![0]] },
    });
    expect(await answerOf(await scene.gateway.chat('acme/big', LEAK))).toBe('Hello from big.');
  });

  test('allow_sensitive lifts it for one client', async () => {
    const response = await scene.gateway.chat('acme/big', `password: ${PASSWORD}7`, {}, { client: 'trusted' });
    expect(await answerOf(response)).toBe('Hello from big.');
  });

  test('no prompt is left in logs, metrics or records, and no key enters Redis', async () => {
    const { gateway, node } = scene;
    node.next({ error: { status: 400, message: `Cannot read: ${LEAK}` } });
    await gateway.post('/v1/chat/completions', `{"model":"auto","messages":[${LEAK}`);
    await gateway.decision(await gateway.chat('small', LEAK));

    const redis = new Redis(inject('redisUrl'));
    const shared = await Promise.all(
      ['config', 'members'].map((key) => redis.hvals(`${gateway.env.TURNOUT_REDIS_PREFIX}:${key}`)),
    );
    redis.disconnect();
    expect(shared.join()).toContain('acme');
    expect(shared.join()).not.toContain(PROVIDER_KEY);

    const pages = await Promise.all(
      gateway.processes.map(async (process) => process.lines.join() + (await process.metrics())),
    );
    expect(pages.join() + (await readFile(join(gateway.dataDir, 'decisions.jsonl'), 'utf8'))).not.toMatch(/vK8|\.env/);
  });
});
