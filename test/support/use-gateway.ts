import { afterAll, afterEach, beforeAll, inject } from 'vitest';
import type { Call } from '../upstreams/core/call.ts';
import type { Upstream } from '../upstreams/core/upstream.ts';
import { type NodeOptions, type SimulatedNode, startNode } from '../upstreams/node.ts';
import { startProvider } from '../upstreams/provider.ts';
import { PROVIDER_KEY } from './config-folder.ts';
import { Gateway, type GatewayOptions } from './gateway.ts';

export interface Scene {
  gateway: Gateway;
  /** A llama-swap whose model `small` is loaded. */
  node: SimulatedNode;
  /** The provider `acme`, whose model `big` has a price. */
  provider: Awaited<ReturnType<typeof startProvider>>;
}

type SceneOptions = Partial<Omit<GatewayOptions, 'nodes' | 'providers'>> & { node?: NodeOptions; acme?: object };

/** A fleet with one node and one provider, for the tests of one `describe`. Its fields are set before they run. */
export function useGateway({ node, acme, ...options }: SceneOptions): Scene {
  const scene = {} as Scene;
  beforeAll(async () => {
    scene.node = await startNode({ preload: ['small'], ...node });
    scene.provider = await startProvider({ key: PROVIDER_KEY });
    const providers = { acme: { upstream: scene.provider, ...acme } };
    scene.gateway = await Gateway.start({ redisUrl: inject('redisUrl'), nodes: [scene.node], providers, ...options });
  });
  afterEach(() => {
    scene.node.script = {};
    scene.provider.script = {};
  });
  afterAll(() => Promise.all([scene.gateway?.stop(), scene.node.close(), scene.provider.close()]));
  return scene;
}

/** The next call to arrive. Ask for it before sending the request. */
export function nextCall(upstream: Upstream): Promise<Call> {
  return upstream.arrived(upstream.calls.length + 1);
}

export async function answerOf(response: Response): Promise<string> {
  const body: any = await response.json();
  return body.choices?.[0].message.content ?? JSON.stringify(body);
}

export async function errorOf(response: Response): Promise<{ status: number; message: string; code: string }> {
  const { error }: any = await response.json();
  return { ...error, status: response.status };
}
