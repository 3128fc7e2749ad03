import { Server } from 'node:net';
import { finished } from 'node:stream/promises';
import { type FastifyInstance, type FastifyReply, fastify } from 'fastify';
import { errorBody } from '../protocol/errors.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { Host } from './host.ts';

/** Time for a batch's 4 GiB at 10 Mbit/s. */
const UPLOAD_MS = 3_600_000;

/** The HTTP server that every process has, whatever its roles. */
export function createListener(metrics: Metrics, checks: Host['checks']): FastifyInstance {
  // While it drains, the listener keeps answering on the connections that it has.
  const listener = fastify({ return503OnClosing: false, requestTimeout: UPLOAD_MS, forceCloseConnections: false });

  listener.get('/health', async () => ({ status: 'ok' }));

  listener.get('/ready', async (_request, reply) => {
    const found = [...checks].map(([name, check]) => ({ name, complaint: check() }));
    const blocked = found.some(({ complaint }) => complaint?.blocking);
    const degraded = found.some(({ complaint }) => complaint);
    return reply.code(blocked ? 503 : 200).send({
      status: blocked ? 'unready' : degraded ? 'degraded' : 'ready',
      checks: Object.fromEntries(found.map(({ name, complaint }) => [name, complaint?.cause ?? 'ok'])),
    });
  });

  metrics.gauge('check_ok', '1 while a check of /ready passes.', ['check'], () =>
    [...checks].map(([check, complain]) => [{ check }, Number(!complain())]),
  );
  listener.get('/metrics', async (_request, reply) => reply.type(metrics.contentType).send(await metrics.page()));

  listener.setNotFoundHandler((request, reply) => {
    const message = request.url.startsWith('/v1/')
      ? 'This process does not have the role ingress, which serves /v1.'
      : "There is no such route. The model API is under /v1, so an OpenAI client's base URL ends in /v1. " +
        'The System API is under /system, on a process with the role control.';
    return reply
      .code(404)
      .type('application/json')
      .send(errorBody('chat', { status: 404, code: 'unknown_url', message }));
  });

  return listener;
}

/** Takes no more connections, and lets each open one end after its next response. */
export function stopAccepting({ server }: FastifyInstance): void {
  // The HTTP server's own close would also cut a connection whose answer is written but has not left yet.
  Server.prototype.close.call(server);
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
}

/**
 * For a refusal that comes before the end of the body. Closing a socket with unread bytes resets it, and the client
 * would see that reset in place of the refusal.
 */
export async function discardBody(reply: FastifyReply): Promise<void> {
  const { raw } = reply.request;
  if (raw.complete) return;
  reply.removeHeader('connection');
  if (!reply.raw.shouldKeepAlive) await finished(raw.resume()).catch(() => undefined);
}
