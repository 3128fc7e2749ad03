import { printable } from '../system/output.ts';
import type { GatewayFlags } from './gateway.ts';
import { type Defaults, Input } from './input.ts';

export interface BatchFlags extends GatewayFlags, Defaults {
  window: string;
  maxUsd?: number;
  providerBatch: boolean;
  local?: boolean;
  tags?: string;
  limit?: number;
}

/** The terms of a batch, as the gateway's headers. A trial of a few lines should not wait for a provider's batch. */
export function termHeaders({ window, maxUsd, providerBatch, local, tags, limit }: BatchFlags): object {
  return {
    'x-turnout-completion-window': window,
    'x-turnout-max-usd': maxUsd?.toFixed(9),
    'x-turnout-provider-batch': `${providerBatch && limit === undefined}`,
    'x-turnout-tags': tags,
    'x-sibyl-route': local ? 'local' : undefined,
  };
}

export async function openInput(
  path: string,
  flags: BatchFlags,
): Promise<{ input: Input } & Awaited<ReturnType<Input['check']>>> {
  const input = new Input(path, flags);
  const facts = await input.check();
  if (input.ignored.size > 0)
    console.error(printable(`These fields are not sent: ${[...input.ignored].join(', ').slice(0, 300)}.`));
  return { input, ...facts };
}
