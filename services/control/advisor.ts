import { GatewayError } from '../../libs/common/gateway-error.ts';
import { optimizerClient } from '../../libs/config/internal-clients.ts';
import { ownCall } from '../../libs/dispatch/own-call.ts';
import { ADVICE_TIMEOUT_MS } from '../../libs/fleet/node-errands.ts';
import type { Host } from '../../libs/host/host.ts';
import { toUsd } from '../../libs/pricing/money.ts';

const MAX_TOKENS = 4096;
const SLOT_WAIT_MS = 60_000;

/** Puts the optimizer's question to a model. */
export async function advise(host: Host, route: string, prompt: string): Promise<{ answer: string; cost_usd: number }> {
  const { bytes, setback, attempts } = await ownCall(host, {
    class: 'live',
    client: optimizerClient(host.fleet.link.config.required),
    protocol: 'chat',
    json: { model: route, messages: [{ role: 'user', content: prompt }], max_tokens: MAX_TOKENS },
    waitMs: SLOT_WAIT_MS,
    runMs: ADVICE_TIMEOUT_MS - SLOT_WAIT_MS,
    signal: new AbortController().signal,
  });
  if (setback) throw new GatewayError(setback.problem);
  return {
    answer: JSON.parse(String(bytes)).choices?.[0]?.message?.content ?? '',
    cost_usd: toUsd(attempts.reduce((sum, { nanos = 0 }) => sum + nanos, 0)),
  };
}
