import { randomUUID } from 'node:crypto';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { optimizerClient } from '../../libs/config/internal-clients.ts';
import type { Job } from '../../libs/dispatch/types.ts';
import { ADVICE_TIMEOUT_MS } from '../../libs/fleet/node-errands.ts';
import type { Host } from '../../libs/host/host.ts';
import { toUsd } from '../../libs/pricing/money.ts';
import { readRequest } from '../../libs/protocol/request.ts';

const MAX_TOKENS = 4096;
const TOO_SLOW = new GatewayError({ status: 504, code: 'deadline_exceeded', message: 'The advisor took too long.' });

/** Puts the optimizer's question to a model, with the budgets and the records of any other call. */
export async function advise(host: Host, route: string, prompt: string): Promise<{ answer: string; cost_usd: number }> {
  const config = host.fleet.link.config.required;
  const body = { model: route, messages: [{ role: 'user', content: prompt }], max_tokens: MAX_TOKENS };
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(TOO_SLOW), ADVICE_TIMEOUT_MS);
  const job: Job = {
    id: randomUUID(),
    class: 'live',
    client: optimizerClient(config),
    config,
    hint: 'auto',
    request: readRequest('chat', '/v1/chat/completions', {}, Buffer.from(JSON.stringify(body))),
    startedAt: Date.now(),
    deadline: Date.now() + ADVICE_TIMEOUT_MS,
    signal: patience.signal,
  };
  const { bytes, setback, attempts } = await host.dispatcher().run(job, () => undefined);
  clearTimeout(timer);
  if (setback) throw new GatewayError(setback.problem);
  return {
    answer: JSON.parse(String(bytes)).choices?.[0]?.message?.content ?? '',
    cost_usd: toUsd(attempts.reduce((sum, { nanos = 0 }) => sum + nanos, 0)),
  };
}
