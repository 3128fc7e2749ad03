import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { Planner } from '../../../libs/dispatch/planner.ts';
import { readRequest } from '../../../libs/protocol/request.ts';
import { explain } from '../../../libs/routing/explain.ts';
import { parseHint } from '../../../libs/routing/route-header.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const TIMEOUT_MS = 30_000;
const PATHS = { chat: '/v1/chat/completions', messages: '/v1/messages', responses: '/v1/responses' };

const body = z.strictObject({
  client: z.string().default('default').describe('The client that would send the request.'),
  format: z.enum(['chat', 'messages', 'responses']).default('chat').describe("The request's protocol."),
  hint: z.string().optional().describe('The value of `X-Sibyl-Route`.'),
  request: z.record(z.string(), z.unknown()).describe('The request body.'),
});

const answer = z.looseObject({
  requested: z.string(),
  profile: z.string().optional(),
  rule: z.string().optional(),
  route: z.string().optional(),
  fallback: z.array(z.string()),
  features: z.looseObject({}),
  rules: z.array(z.looseObject({ name: z.string(), route: z.string(), matched: z.boolean() })),
  removed: z.array(z.object({ route: z.string(), filter: z.string(), reason: z.string() })),
});

export function addExplainRoute(api: SystemApi, { fleet, settings }: Control): void {
  const planner = new Planner(fleet, settings.dataDir);
  api.route(
    { method: 'POST', path: '/router/explain', summary: 'Say where a request would go, and why', body, answer },
    async ({ body: data }) => {
      const config = fleet.link.config.required;
      const client =
        config.clients.find(({ name }) => name === data.client) ?? refuse(404, 'There is no client of that name.');
      const request = readRequest(data.format, PATHS[data.format], {}, Buffer.from(JSON.stringify(data.request)));
      const hint = parseHint(data.hint, client);
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const envelope = await planner.envelope({ id: randomUUID(), client, config, hint, request, signal });
      return explain(envelope, config, fleet.link.presence.census);
    },
  );
}
