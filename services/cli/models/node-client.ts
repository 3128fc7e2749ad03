import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import { SystemClient, type SystemFlags, segment, withSystemOptions } from '../system/client.ts';

const POLL_MS = 250;

export interface NodeFlags extends SystemFlags {
  node?: string;
}

export function withNodeOptions(command: Command): Command {
  return withSystemOptions(command)
    .option('--node <name>', 'the managed node, if the fleet has several')
    .option('--json', 'print the answer as JSON');
}

export const modelPath = (id: string): string => `/models/${segment(id)}`;

export function callNode<T>(flags: NodeFlags, method: string, path: string, body?: unknown): Promise<T> {
  const node =
    flags.node === undefined ? '' : `${path.includes('?') ? '&' : '?'}node=${encodeURIComponent(flags.node)}`;
  return new SystemClient(flags).call(method, path + node, body);
}

/** Asks about a job until `isOver`, which may also report on it, says so. */
export async function follow<T>(look: () => Promise<T>, isOver: (job: T) => boolean): Promise<T> {
  for (;;) {
    const job = await look();
    if (isOver(job)) return job;
    await delay(POLL_MS);
  }
}
