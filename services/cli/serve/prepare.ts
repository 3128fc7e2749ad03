import { loadConfig } from '../../../libs/config/load.ts';
import type { NodeSettings, Settings } from '../../../libs/config/settings.ts';
import { ROLES, type Role } from '../../../libs/fleet/advert.ts';
import type { Stop } from '../../../libs/host/host.ts';
import { openDataFolder } from '../../../libs/records/format.ts';
import { ensureFirstConfig } from '../../../libs/setup/first-config.ts';
import { startRedis } from '../../../libs/setup/redis.ts';
import type { Report } from '../../../libs/setup/report.ts';
import { savedServer } from '../../../libs/setup/saved-server.ts';
import { startStarter } from '../../../libs/setup/starter.ts';
import { causeOf } from '../../../libs/telemetry/log.ts';

const ROLES_WITH_DATA: readonly Role[] = ['ingress', 'batcher', 'calibration', 'control'];

interface Prepared {
  redisUrl: string;
  clientKey?: string;
  /** Still on its way, so that the model loads while the roles start. */
  starter?: Promise<NodeSettings | undefined>;
}

async function needsStarter(settings: Settings): Promise<boolean> {
  if (settings.node || settings.managed || !settings.starter) return false;
  const { config } = await loadConfig(settings.configDir, settings.keyFiles);
  return config !== undefined && Object.keys(config.providers).length === 0 && config.models.length === 0;
}

/** The server that `turnout init` was told of, or else the starter model if there is nothing else. */
async function provideServer(settings: Settings, report: Report, stops: Stop[]): Promise<NodeSettings | undefined> {
  const saved = settings.node ? undefined : await savedServer(settings.dataDir);
  if (saved || !(await needsStarter(settings))) return saved;
  try {
    const { url, key, stop } = await startStarter(settings, report);
    stops.unshift(stop);
    return { name: 'starter', url, key, starter: true };
  } catch (error) {
    report(`Going on without the starter model. ${causeOf(error)}`);
    return undefined;
  }
}

/** Provides whatever the user has not: the data folder, a first configuration, Redis and a model. */
export async function prepare(
  settings: Settings,
  roles: readonly Role[],
  report: Report,
  stops: Stop[],
): Promise<Prepared> {
  const alone = roles.length === ROLES.length;
  if (!alone && !settings.redisUrl)
    throw new Error('Set REDIS_URL: a process with only some roles needs the Redis of its fleet.');
  if (settings.managed && !roles.includes('executor')) throw new Error('A managed node needs the executor role.');
  if (settings.managed || roles.some((role) => ROLES_WITH_DATA.includes(role))) await openDataFolder(settings.dataDir);
  const { clientKey } = roles.includes('control') ? await ensureFirstConfig(settings, report) : {};

  const redis = settings.redisUrl ? { url: settings.redisUrl } : await startRedis(settings, report);
  if ('stop' in redis) stops.push(redis.stop);
  return { redisUrl: redis.url, clientKey, starter: alone ? provideServer(settings, report, stops) : undefined };
}
