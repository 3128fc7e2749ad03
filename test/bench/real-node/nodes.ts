import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { startChild } from '../../../libs/setup/child.ts';
import { findFreePort, isHealthy, LOOPBACK } from '../../../libs/setup/llama-server.ts';
import type { ModelOptions } from '../../upstreams/llama/model.ts';
import { startNode } from '../../upstreams/node.ts';

interface Node {
  url: string;
  close(): Promise<void>;
}

export const POOL_TOKENS = 512;
const CONTEXT_TOKENS = 8192;

const MODELS: Record<string, ModelOptions> = {
  a: {},
  b: {},
  left: {},
  right: {},
  side: {},
  pooled: { context: POOL_TOKENS },
  brief: { ttlMs: 1000 },
  broken: { broken: true },
};

const GROUPS = [
  { members: ['left', 'right'], swap: false },
  { members: ['side'], exclusive: false, persistent: true },
];

export function startSimulated(): Promise<Node> {
  return startNode({
    models: MODELS,
    groups: GROUPS,
    context: CONTEXT_TOKENS,
    loadMs: 300,
    tokenMs: 5,
    script: ({ json }) => ({ tokens: json.max_tokens }),
  });
}

/** The same models and groups, on the two files in turn. All else is left at llama-swap's and llama-server's defaults. */
export async function startReal(...files: string[]): Promise<Node> {
  const folder = await mkdtemp(join(tmpdir(), 'turnout-'));
  const models = Object.entries(MODELS).map(([id, { context = CONTEXT_TOKENS, ttlMs = 0, broken }], n) => {
    const file = broken ? join(folder, 'missing.gguf') : resolve(files[n % files.length]!);
    const cmd = `llama-server --port \${PORT} --model "${file}" --ctx-size ${context} --threads 1 --no-warmup`;
    return [id, { cmd, ttl: ttlMs / 1000 }];
  });
  const config = join(folder, 'llama-swap.yaml');
  const groups = Object.fromEntries(GROUPS.map((group) => [group.members[0], group]));
  await writeFile(config, stringify({ startPort: await findFreePort(), models: Object.fromEntries(models), groups }));

  const address = `${LOOPBACK}:${await findFreePort()}`;
  const url = `http://${address}`;
  const args = ['--config', config, '--listen', address];
  const { stop } = await startChild(
    { program: 'llama-swap', args, isReady: () => isHealthy(url), stopGraceMs: 30_000 },
    console.log,
  );
  return { url, close: () => stop().finally(() => rm(folder, { recursive: true })) };
}
