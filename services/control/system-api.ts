import type { FastifyError, FastifyInstance } from 'fastify';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { presentedKeyHashes } from '../../libs/host/credentials.ts';
import type { Host } from '../../libs/host/host.ts';
import { problemOf } from '../../libs/host/problem-of.ts';
import { addExplainRoute } from './explain-route.ts';

const BODY_LIMIT_BYTES = 2 ** 20;

/** The routes under /system, all behind the admin key. */
export function addSystemApi(api: FastifyInstance, host: Host): void {
  const { config } = host.fleet.link;
  api.addHook('onRequest', async ({ headers }) => {
    if (!presentedKeyHashes(headers).some((hash) => hash === config.required.admin_key_sha256)) {
      throw new GatewayError({ status: 401, code: 'invalid_api_key', message: 'The System API needs the admin key.' });
    }
  });
  // curl labels a body as a form unless it is told otherwise.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser(
    '*',
    { parseAs: 'string', bodyLimit: BODY_LIMIT_BYTES },
    api.getDefaultJsonParser('error', 'ignore'),
  );
  api.setErrorHandler((error: FastifyError, _request, reply) => {
    const { status, message } = problemOf(error, BODY_LIMIT_BYTES, host.log);
    return reply.code(status === 413 ? 400 : status).send({ error: message });
  });
  api.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: 'The System API has no such route.' }));
  addExplainRoute(api, host);
}
