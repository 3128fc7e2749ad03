import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { readSettings } from '../../libs/config/settings.ts';
import { ensureEmbeddingModel } from '../../libs/setup/embedding-model.ts';
import { DURABLE_REDIS_ARGS, startRedis } from '../../libs/setup/redis.ts';
import { installFor } from './programs.ts';

declare module 'vitest' {
  export interface ProvidedContext {
    /** For `new Redis(...)`: a URL or a socket's path. Every test file shares this server, so use your own prefix. */
    redisUrl: string;
    embeddingModelDir: string;
  }
}

const DOCKER_SOCKETS = [
  '/var/run/docker.sock',
  join(homedir(), '.docker/run/docker.sock'),
  join(homedir(), '.docker/desktop/docker.sock'),
  `/run/user/${process.getuid?.()}/docker.sock`,
];

async function startInContainer() {
  // Loading testcontainers takes longer than many test files do, so it waits for a sign of an engine.
  if (!process.env.DOCKER_HOST && !DOCKER_SOCKETS.some(existsSync)) return undefined;
  try {
    const { GenericContainer, Wait } = await import('testcontainers');
    const container = await new GenericContainer('redis:7-alpine')
      .withCommand(['redis-server', ...DURABLE_REDIS_ARGS])
      .withExposedPorts(6379)
      .withWaitStrategy(Wait.forLogMessage('Ready to accept connections'))
      .start();
    return { url: `redis://${container.getHost()}:${container.getFirstMappedPort()}`, stop: () => container.stop() };
  } catch (error) {
    console.log(`Using a local Redis, as Docker gave none: ${(error as Error).message}`);
    return undefined;
  }
}

export default async function setup(project: TestProject) {
  const settings = readSettings({}, process.env);
  const [modelDir] = await Promise.all([
    ensureEmbeddingModel(settings, console.log),
    installFor(project.vitest.state.getPaths()),
  ]);
  project.provide('embeddingModelDir', modelDir);

  const dataDir = await mkdtemp(join(tmpdir(), 'turnout-test-'));
  const redis = (await startInContainer()) ?? (await startRedis({ ...settings, dataDir }, console.log));
  project.provide('redisUrl', redis.url);
  return async () => {
    await redis.stop();
    await rm(dataDir, { recursive: true, force: true });
  };
}
