import { type FastifyInstance, fastify } from 'fastify';
import type { Metrics } from '../telemetry/metrics.ts';
import type { Host } from './host.ts';

const UPLOAD_MS = 300_000;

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

  listener.get('/metrics', async (_request, reply) =>
    reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );

  return listener;
}
