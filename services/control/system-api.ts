import type { FastifyError, FastifyInstance, FastifyReply } from 'fastify';
import type { z } from 'zod';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import { refuse } from '../../libs/common/refuse.ts';
import type { ConfigWriter, Edit } from '../../libs/config-writer/writer.ts';
import { presentedKeyHashes } from '../../libs/host/credentials.ts';
import type { Host } from '../../libs/host/host.ts';
import { problemOf } from '../../libs/host/problem-of.ts';
import { checked } from './checked.ts';

const BODY_LIMIT_BYTES = 2 ** 20;

export interface RouteSpec<Params = unknown, Query = unknown, Body = unknown> {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Under /system, such as `/router/clients/:name`. */
  path: string;
  summary: string;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Describes the answer in the OpenAPI document. Without it, the answer is 204 and has no body. */
  answer?: z.ZodType;
  /** Of a success, where that is not 200. */
  status?: number;
}

export interface Call<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** The body before its schema filled in defaults, which is what belongs in a file. */
  sent: Record<string, unknown>;
  /** `ConfigWriter.change`, under the request's `If-Match`. */
  change<T>(what: string, edit: Edit<T>): Promise<T>;
  reply: FastifyReply;
}

/** The routes under /system, all behind the admin key. */
export class SystemApi {
  readonly specs: RouteSpec[] = [];
  readonly #scope: FastifyInstance;
  readonly #writer: ConfigWriter;

  constructor(scope: FastifyInstance, { fleet, log }: Host, writer: ConfigWriter) {
    this.#scope = scope;
    this.#writer = writer;
    scope.addHook('onRequest', async ({ headers }, reply) => {
      reply.header('cache-control', 'no-store');
      if (!presentedKeyHashes(headers).some((hash) => hash === fleet.link.config.required.admin_key_sha256)) {
        throw new GatewayError({
          status: 401,
          code: 'invalid_api_key',
          message: 'The System API needs the admin key.',
        });
      }
    });
    // curl labels a body as a form unless it is told otherwise.
    scope.removeAllContentTypeParsers();
    const parseJson = scope.getDefaultJsonParser('error', 'ignore');
    scope.addContentTypeParser<string>(
      '*',
      { parseAs: 'string', bodyLimit: BODY_LIMIT_BYTES },
      (request, text, done) => (text === '' ? done(null) : parseJson(request, text, done)),
    );
    scope.setErrorHandler((error: FastifyError, _request, reply) => {
      const { status, message } = problemOf(error, BODY_LIMIT_BYTES, log);
      if (error.code === 'FST_ERR_CTP_INVALID_JSON_BODY')
        return reply.code(400).send({ error: 'The body is not JSON.' });
      return reply.code(status === 413 ? 400 : status).send({ error: message });
    });
    scope.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: 'The System API has no such route.' }));
  }

  /** Declares a route. Its input is checked before `handle` runs, and a GatewayError is answered with its status. */
  route<Params, Query, Body>(
    spec: RouteSpec<Params, Query, Body>,
    handle: (call: Call<Params, Query, Body>) => unknown,
  ): void {
    this.specs.push(spec);
    this.#scope.route({
      method: spec.method,
      url: spec.path,
      handler: async (request, reply) => {
        // Taken for {}, a forgotten body would wipe every setting, and a budget with them.
        if (spec.body && spec.method === 'PUT' && (request.body ?? null) === null) refuse(400, 'Send a JSON body.');
        const sent = (request.body ?? {}) as Record<string, unknown>;
        const revision = request.headers['if-match']?.replace(/^(W\/)?"|"$/g, '');
        reply.code(spec.status ?? (spec.answer ? 200 : 204)).header('etag', `"${this.#writer.revision}"`);
        const answer = await handle({
          params: checked(spec.params, request.params),
          query: checked(spec.query, request.query),
          body: checked(spec.body, sent),
          sent,
          change: async (what, edit) => {
            const result = await this.#writer.change(what, edit, revision === '*' ? undefined : revision);
            reply.header('etag', `"${this.#writer.revision}"`);
            return result;
          },
          reply,
        });
        return reply.send(spec.answer && answer);
      },
    });
  }
}
