import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, PROVIDER_KEY } from '../../support/config-folder.ts';
import { Gateway, type GatewayOptions } from '../../support/gateway.ts';
import { type NodeOptions, type SimulatedNode, startNode } from '../../upstreams/node.ts';

/** Sends one request to its end, and gives the status. A stream that breaks counts as 502. */
export type Send = (body: object, client?: string) => Promise<number>;

export const chat = (model: string, content = 'Hello', fields: object = {}) => ({
  model,
  messages: [{ role: 'user', content }],
  ...fields,
});

async function post(url: string, headers: Record<string, string>, body: object) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  const broken = (await response.text()).includes('data: {"error"');
  return {
    status: broken ? 502 : response.status,
    retryAfterMs: Number(response.headers.get('retry-after') ?? 1) * 1000,
  };
}

export function through(gateway: Gateway, path = '/v1/chat/completions'): Send {
  return async (body, client = 'app') =>
    (await post(gateway.url + path, { authorization: `Bearer ${keyOf(client)}` }, body)).status;
}

/** The baseline. */
export function straightTo(upstreams: { url: string }[], path = '/v1/chat/completions'): Send {
  const headers = {
    authorization: `Bearer ${PROVIDER_KEY}`,
    'x-api-key': PROVIDER_KEY,
    'anthropic-version': '2023-06-01',
  };
  let turn = 0;
  return async (body) => {
    for (;;) {
      const { status, retryAfterMs } = await post(upstreams[turn++ % upstreams.length]!.url + path, headers, body);
      if (status !== 429) return status;
      await sleep(retryAfterMs);
    }
  };
}

/** Works through the items, `callers` at a time, and counts the results other than 200. */
export async function run<T>(items: T[], callers: number, ask: (item: T) => Promise<number>) {
  const startedAt = performance.now();
  const left = items.values();
  let failed = 0;
  const caller = async () => {
    for (const item of left) if ((await ask(item)) !== 200) failed++;
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return { seconds: (performance.now() - startedAt) / 1000, failed };
}

/** Callers that ask again as soon as they are answered, until the function that this returns is called. */
export function endless(callers: number, ask: () => Promise<unknown>): () => Promise<unknown> {
  let going = true;
  const all = Array.from({ length: callers }, async () => {
    while (going) await ask();
  });
  return () => {
    going = false;
    return Promise.all(all);
  };
}

export async function withNodes<T>(count: number, options: NodeOptions, use: (nodes: SimulatedNode[]) => Promise<T>) {
  const nodes = await Promise.all(Array.from({ length: count }, () => startNode({ record: false, ...options })));
  return use(nodes).finally(() => Promise.all(nodes.map((node) => node.close())));
}

export async function withGateway<T>(options: GatewayOptions, use: (gateway: Gateway) => Promise<T>) {
  const gateway = await Gateway.start(options);
  return use(gateway).finally(() => gateway.stop());
}

export const sum = <T>(items: T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0);

export const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);
