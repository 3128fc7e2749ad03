import { randomUUID } from 'node:crypto';
import { Cancellation } from '../common/cancellation.ts';
import { GatewayError } from '../common/gateway-error.ts';
import type { Client } from '../config/schemas/clients.ts';
import type { Host } from '../host/host.ts';
import { readRequest } from '../protocol/request.ts';
import type { ClientRequest, Protocol } from '../protocol/types.ts';
import { WIRES } from '../protocol/wires.ts';
import { makePlan } from '../routing/plan.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import type { Job, Outcome } from './types.ts';

const TOO_SLOW = new GatewayError({ status: 504, code: 'deadline_exceeded', message: 'The model took too long.' });
const NO_SLOT = new GatewayError({ status: 503, code: 'no_free_slot', message: 'The model had no slot to spare.' });

export interface OwnCall extends Pick<Job, 'class' | 'signal'> {
  /** See `internalClient`. */
  client: Client;
  protocol: Protocol;
  /** Its `model` is one route. */
  json: object;
  /** A ceiling on the output allowance, which a budget must be able to hold. */
  maxOutputTokens?: number;
  /** How long it may wait for a slot, and how long it may take from then on. */
  waitMs: number;
  runMs: number;
}

/** An unstreamed call of Turnout's own, with the privacy filter, the budgets and the records of any other. */
export async function ownCall(host: Host, call: OwnCall): Promise<Outcome & { request: ClientRequest }> {
  const { client, protocol, json, maxOutputTokens, waitMs, runMs } = call;
  const { link } = host.fleet;
  const config = link.config.required;
  const request = readRequest(protocol, `/v1${WIRES[protocol].path}`, {}, Buffer.from(JSON.stringify(json)));
  const id = randomUUID();
  // Planned here, since the router knows only the clients of clients.yaml.
  const findings = client.policy === 'hybrid' ? findSecrets(request.json, config) : [];
  const plan = makePlan(
    { id, client: client.name, hint: 'auto', facts: request.facts, findings },
    { ...config, clients: [client], profiles: {}, aliases: {} },
    link.presence.census,
  );
  if (maxOutputTokens !== undefined) {
    plan.routes = plan.routes.map((route) => ({
      ...route,
      maxOutputTokens: Math.min(maxOutputTokens, route.maxOutputTokens ?? Infinity),
    }));
  }

  const outcome = await Cancellation.within(call.signal, (signal) => {
    signal.abortIn(waitMs, NO_SLOT);
    const startedAt = Date.now();
    const job: Job = {
      id,
      class: call.class,
      client,
      config,
      hint: 'auto',
      request,
      startedAt,
      deadline: startedAt + waitMs + runMs,
      signal,
      onStart: () => signal.abortIn(runMs, TOO_SLOW),
    };
    return host.dispatcher().run(job, () => undefined, plan);
  });
  return { ...outcome, request };
}
