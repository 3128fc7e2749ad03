import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { BatchStore } from '../../libs/batch/store.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { inSteps } from '../../libs/common/steps.ts';
import type { Config } from '../../libs/config/config.ts';
import type { Client } from '../../libs/config/schemas/clients.ts';
import { readMarks } from '../../libs/dispatch/marks.ts';
import type { Host } from '../../libs/host/host.ts';
import { discardBody } from '../../libs/host/listener.ts';
import { problemOf } from '../../libs/host/problem-of.ts';
import { isLarge, readLargeRequest } from '../../libs/large/requests.ts';
import { ENDPOINTS } from '../../libs/protocol/endpoints.ts';
import { errorBody } from '../../libs/protocol/errors.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import type { ClientRequest, Protocol } from '../../libs/protocol/types.ts';
import { listModels } from '../../libs/routing/model-list.ts';
import { parseHint } from '../../libs/routing/route-header.ts';
import type { Room } from '../../libs/scheduling/room.ts';
import { authenticate } from './authenticate.ts';
import { asksForBackground, createBackgroundResponse } from './background-responses.ts';
import { addDeferredRoutes } from './batch-routes.ts';
import { COUNT_TOKENS, errorProtocol, isLocalEndpoint } from './endpoints.ts';
import { addFeedbackRoute } from './feedback.ts';
import type { LiveRequests } from './live-requests.ts';
import { problemHeaders } from './response.ts';

const BODY_LIMIT_BYTES = 64 * 2 ** 20;
const NO_BODY = Buffer.alloc(0);
const GATEWAY_FULL = new GatewayError({
  status: 429,
  code: 'gateway_full',
  message: "This client's unfinished requests fill its share of the gateway's memory.",
  retryAfterMs: 1000,
});

declare module 'fastify' {
  interface FastifyRequest {
    caller: { client: Client; config: Config };
  }
}

function read(protocol: Protocol, request: FastifyRequest, room: Room): ClientRequest | Promise<ClientRequest> {
  const { url, headers, caller } = request;
  const body = (request.body as Buffer | undefined) ?? NO_BODY;
  const encoding = headers['content-encoding'];
  if (encoding && encoding !== 'identity') {
    throw new GatewayError({ status: 415, code: 'compressed_body', message: 'Send the request body uncompressed.' });
  }
  if (!isLarge(body)) return readRequest(protocol, url, headers, body);
  room.take(caller.client.name, body.length);
  return readLargeRequest(protocol, url, headers, body).finally(() => room.give(caller.client.name, body.length));
}

function noSuchEndpoint({ method, url }: FastifyRequest): GatewayError {
  const message = url.startsWith('/v1/v1/')
    ? 'The path has /v1 twice. This client adds /v1 itself, so leave it out of the base URL.'
    : `There is no such ${method} endpoint. Turnout has GET /v1/models and POST ${[...ENDPOINTS.keys()].join(', ')}.`;
  return new GatewayError({ status: 404, code: 'unknown_url', message });
}

/** The API that clients call. A key is checked before a body is read. */
export function addRoutes(api: FastifyInstance, host: Host, live: LiveRequests): void {
  const { fleet, log, metrics } = host;
  const { config, presence } = fleet.link;
  const refused = metrics.counter('refused_requests', 'Requests refused before routing.', ['status']);

  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'buffer', bodyLimit: BODY_LIMIT_BYTES }, (_request, body, done) =>
    done(null, body),
  );
  api.decorateRequest('caller');
  api.addHook('onRequest', (request, _reply, done) => {
    request.caller = { client: authenticate(request.headers, config.required), config: config.required };
    done();
  });
  api.setErrorHandler(async (error: FastifyError, request, reply) => {
    const problem = problemOf(error, BODY_LIMIT_BYTES, log);
    refused.inc({ status: problem.status });
    await discardBody(reply);
    return reply
      .code(problem.status)
      .headers(problemHeaders(problem))
      .send(errorBody(errorProtocol(request.url), problem));
  });

  const step = inSteps();
  const ask = async (protocol: Protocol, request: FastifyRequest, reply: FastifyReply): Promise<void> => {
    if (live.count > 0) await step();
    if (!live.room.admits(request.caller.client.name)) throw GATEWAY_FULL;
    const hint = parseHint(request.headers['x-sibyl-route'] as string | undefined, request.caller.client);
    const asked = {
      hint,
      marks: readMarks(request.headers),
      request: await read(protocol, request, live.room),
      ...request.caller,
    };
    return live.serve(asked, reply.hijack().raw);
  };
  const batches = new BatchStore(host);
  for (const [path, protocol] of ENDPOINTS) {
    api.post(path, (request, reply) =>
      ask(protocol, request, reply).catch((error) => {
        if (asksForBackground(error)) return createBackgroundResponse(batches, request);
        throw error;
      }),
    );
  }
  addDeferredRoutes(api, host, batches);
  api.post(COUNT_TOKENS, async (request) => ({
    input_tokens: (await read('messages', request, live.room)).facts.promptTokens,
  }));
  addFeedbackRoute(api, host);

  const modelsOf = ({ caller }: FastifyRequest): ReturnType<typeof listModels> =>
    listModels(caller.client, caller.config, presence.census);
  api.get('/v1/models', async (request) => ({ object: 'list', data: modelsOf(request) }));
  api.get<{ Params: { '*': string } }>('/v1/models/*', async (request) => {
    const model = modelsOf(request).find(({ id }) => id === request.params['*']);
    if (model) return model;
    throw new GatewayError({ status: 404, code: 'model_not_found', message: 'GET /v1/models lists no such model.' });
  });

  api.all('/v1/*', (request, reply) => {
    if (request.method !== 'POST' || !isLocalEndpoint(request.url)) throw noSuchEndpoint(request);
    return ask('other', request, reply);
  });
}
