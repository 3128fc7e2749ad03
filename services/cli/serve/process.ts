import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { growHeapFor } from '../../../libs/common/heap-growth.ts';
import { type Settings, urlOf } from '../../../libs/config/settings.ts';
import { Dispatcher } from '../../../libs/dispatch/dispatcher.ts';
import { ROLES, type Role } from '../../../libs/fleet/advert.ts';
import { Fleet } from '../../../libs/fleet/fleet.ts';
import { Link } from '../../../libs/fleet/link.ts';
import type { Host, StartRole, Stop } from '../../../libs/host/host.ts';
import { createListener, stopAccepting } from '../../../libs/host/listener.ts';
import type { Report } from '../../../libs/setup/report.ts';
import { causeOf, createLog } from '../../../libs/telemetry/log.ts';
import { Metrics } from '../../../libs/telemetry/metrics.ts';
import { startTracing } from '../../../libs/telemetry/tracing.ts';
import { prepare } from './prepare.ts';

/** Roles start from first to last and stop from last to first, so each finds those that it needs. */
const STARTERS: readonly [Role, () => Promise<{ start: StartRole }>][] = [
  ['control', () => import('../../control/start.ts')],
  ['router', () => import('../../router/start.ts')],
  ['classifier', () => import('../../classifier/start.ts')],
  ['executor', () => import('../../executor/start.ts')],
  ['calibration', () => import('../../calibration/start.ts')],
  ['ingress', () => import('../../ingress/start.ts')],
  ['batcher', () => import('../../batcher/start.ts')],
];

export interface Running {
  host: Host;
  roles: readonly Role[];
  url: string;
  clientKey?: string;
  stop: Stop;
}

async function listen(listener: FastifyInstance, { host, port }: Settings['listen']): Promise<string> {
  await listener.listen({ host, port, backlog: 4096 }).catch((error) => {
    throw new Error(`Cannot listen on ${host}:${port} (${error.code}). Choose another address with --listen.`);
  });
  return urlOf({ host, port: (listener.server.address() as AddressInfo).port });
}

/** The fleet as this process sees it. All processes show the same, unless one is cut off. */
function showFleet(metrics: Metrics, { config, presence }: Link): void {
  metrics.gauge('config_info', 'The configuration in use.', ['version'], () => [[{ version: config.version }, 1]]);
  metrics.gauge('fleet_processes', 'Processes in the fleet.', [], () => [[{}, presence.census.processes]]);
  metrics.gauge('fleet_role_up', '1 if some process has the role.', ['role'], () =>
    ROLES.map((role) => [{ role }, Number(presence.census.roles.has(role))]),
  );
  metrics.gauge('fleet_slots', 'Slots of a lane in the whole fleet.', ['lane'], () =>
    [...presence.census.lanes].map(([lane, { slots }]) => [{ lane }, slots]),
  );
}

/** Sets up what the roles need, and starts them, except for those that are to stay `idle`. */
export async function startProcess(
  given: Settings,
  roles: readonly Role[],
  report: Report,
  idle: readonly Role[] = [],
): Promise<Running> {
  growHeapFor('serving');
  const log = createLog(given.logLevel);
  const stops: Stop[] = [];
  const stopAll = async (): Promise<void> => {
    for (const stop of stops.splice(0).reverse()) {
      await stop().catch((error) => log.error({ cause: causeOf(error) }, 'a part did not stop cleanly'));
    }
  };

  try {
    const { redisUrl, clientKey, starter } = await prepare(given, roles, report, stops);
    const fleet = new Fleet(await Link.open(redisUrl, given, log));
    stops.push(() => fleet.close());
    const { store, config } = fleet.link;
    const checks: Host['checks'] = new Map([
      ['redis', () => (store.connected ? undefined : { cause: 'Redis cannot be reached', blocking: true })],
      ['configuration', () => (config.current ? undefined : { cause: 'control has published none', blocking: true })],
    ]);
    const metrics = new Metrics();
    showFleet(metrics, fleet.link);
    const listener = createListener(metrics, checks);
    const tracer = await startTracing(process.env, log);
    if (tracer) stops.push(() => tracer.close());
    let shared: Dispatcher | undefined;
    const dispatcher = (): Dispatcher => {
      if (shared) return shared;
      shared = new Dispatcher(fleet, given.dataDir, metrics, tracer);
      checks.set('spend journal', () => (shared?.journalFault ? { cause: shared.journalFault } : undefined));
      return shared;
    };
    const host: Host = { settings: given, fleet, dispatcher, log, metrics, listener, checks, report };

    for (const [role, load] of STARTERS) {
      if (role === 'executor') {
        const managed = given.managed && (await import('../../node/start.ts')).startNode(host, given.managed, stops);
        host.settings = { ...given, node: given.node ?? (await (managed ?? starter)) };
      }
      if (roles.includes(role) && !idle.includes(role)) stops.push(await (await load()).start(host));
      // After the owners have stopped, and before control reads the journal for the last time.
      if (role === 'control') stops.push(async () => shared?.close());
    }
    const url = await listen(listener, given.listen);
    log.info({ url, roles, member: fleet.link.presence.id }, 'listening');

    const stop = async (): Promise<void> => {
      log.info('draining');
      checks.set('shutdown', () => ({ cause: 'the process is draining', blocking: true }));
      stopAccepting(listener);
      await stopAll();
    };
    return { host, roles, url, clientKey, stop };
  } catch (error) {
    await stopAll();
    throw error;
  }
}
