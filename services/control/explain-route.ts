import { randomUUID } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { Planner } from '../../libs/dispatch/planner.ts';
import type { Host } from '../../libs/host/host.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import { explain } from '../../libs/routing/explain.ts';
import { parseHint } from '../../libs/routing/route-header.ts';

const TIMEOUT_MS = 30_000;
const PATHS = { chat: '/v1/chat/completions', messages: '/v1/messages', responses: '/v1/responses' };

const bodySchema = z.strictObject({
  client: z.string().default('default'),
  format: z.enum(['chat', 'messages', 'responses']).default('chat'),
  hint: z.string().optional(),
  request: z.record(z.string(), z.unknown()),
});

export function addExplainRoute(api: FastifyInstance, { fleet }: Host): void {
  const planner = new Planner(fleet);
  api.post('/router/explain', async ({ body }) => {
    const { data, error } = bodySchema.safeParse(body);
    if (!data) throw new GatewayError({ status: 400, code: 'invalid_request', message: z.prettifyError(error) });
    const config = fleet.link.config.required;
    const client = config.clients.find(({ name }) => name === data.client);
    if (!client)
      throw new GatewayError({ status: 404, code: 'not_found', message: 'There is no client of that name.' });

    const request = readRequest(data.format, PATHS[data.format], {}, Buffer.from(JSON.stringify(data.request)));
    const hint = parseHint(data.hint, client);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const envelope = await planner.envelope({ id: randomUUID(), client, config, hint, request, signal });
    return explain(envelope, config, fleet.link.presence.census);
  });
}
