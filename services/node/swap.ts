import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { writeWhole } from '../../libs/common/write-whole.ts';
import { failedModels, lastLoadFailure } from '../../libs/llama/load-failure.ts';
import type { PlannedModel } from '../../libs/llama/plan/plan.ts';
import { swapConfig } from '../../libs/llama/plan/swap-config.ts';
import { type Child, startChild } from '../../libs/setup/child.ts';
import { findFreePort, isHealthy, LOOPBACK } from '../../libs/setup/llama-server.ts';
import type { Report } from '../../libs/setup/report.ts';
import type { Programs } from './programs.ts';

/** Below the ports that the system gives to outgoing connections, as ours lie unused between loads. */
const PORT_RANGE = [20_000, 30_000] as const;
const PORT_TRIES = 50;
/** It gives each model ten seconds to end, and killing it sooner would leave them running. */
const STOP_GRACE_MS = 30_000;
const LOG_MS = 1_000;

/** The first of `count` free ports in a row. */
export async function freePorts(count: number): Promise<number> {
  for (let tries = 0; tries < PORT_TRIES; tries++) {
    const first = randomInt(...PORT_RANGE);
    const ports = Array.from({ length: count }, (_, at) => findFreePort(first + at).catch(() => undefined));
    if ((await Promise.all(ports)).every(Boolean)) return first;
  }
  throw new Error(`There are not ${count} free ports in a row between ${PORT_RANGE.join(' and ')}.`);
}

/** The node's own llama-swap. It keeps its address for as long as the node runs. */
export class Swap {
  readonly url: string;
  readonly #programs: Programs;
  readonly #folder: string;
  readonly #report: Report;
  #child: Child | undefined;

  constructor(programs: Programs, port: number, folder: string, report: Report) {
    this.url = `http://${LOOPBACK}:${port}`;
    this.#programs = programs;
    this.#folder = folder;
    this.#report = report;
  }

  /** A restart, because llama-swap tells nobody when a reload is over or was refused. Either stops every model. */
  async run(models: readonly PlannedModel[]): Promise<void> {
    const { llamaServer, llamaSwap, env } = this.#programs;
    const path = join(this.#folder, 'llama-swap.yaml');
    const config = swapConfig(models, llamaServer, await freePorts(models.length));
    await writeWhole(
      path,
      `# Generated. Change models.yaml or hardware.yaml.\n${stringify(config, { lineWidth: 0, version: '1.1' })}`,
    );
    await this.stop();
    const args = ['--config', path, '--listen', new URL(this.url).host];
    const isReady = (): Promise<boolean> => isHealthy(this.url);
    this.#child = await startChild(
      { program: llamaSwap, args, env, isReady, stopGraceMs: STOP_GRACE_MS },
      this.#report,
    );
  }

  async unload(): Promise<void> {
    const response = await this.#call('POST', '/api/models/unload', STOP_GRACE_MS);
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`llama-swap answered ${response.status} when asked to unload its models`);
  }

  /** Each model whose last load failed, and why. llama-swap tells a caller only that its command has ended. */
  async loadFailures(): Promise<string[]> {
    const failures = failedModels(this.#child ? await this.#readLog('/logs') : '').map(async (id) => {
      const output = await this.#readLog(`/logs/stream/${id}`);
      const cause = output && lastLoadFailure(output);
      return cause ? [`${id} failed to load: ${cause}`] : [];
    });
    return (await Promise.all(failures)).flat();
  }

  async stop(): Promise<void> {
    await this.#child?.stop();
    this.#child = undefined;
  }

  #call(method: string, path: string, timeoutMs: number): Promise<Response> {
    const headers = { authorization: `Bearer ${this.#programs.key}` };
    return fetch(this.url + path, { method, headers, signal: AbortSignal.timeout(timeoutMs) });
  }

  async #readLog(path: string): Promise<string> {
    const chunks: Uint8Array[] = [];
    try {
      const { ok, body } = await this.#call('GET', path, LOG_MS);
      for await (const chunk of body ?? []) if (ok) chunks.push(chunk);
    } catch {
      // A model's log has no end, so its reading ends with the timeout.
    }
    return Buffer.concat(chunks).toString();
  }
}
