import type { Host, Stop } from '../../libs/host/host.ts';
import { keepBooks } from './bookkeeper.ts';
import { watchConfig } from './config-watcher.ts';
import { addSystemApi } from './system-api.ts';

export async function start(host: Host): Promise<Stop> {
  // In this order, because no call is made before there is a configuration, and none may be made on stale spend.
  const stopBooks = await keepBooks(host);
  const stopWatching = await watchConfig(host);
  host.listener.register(async (api) => addSystemApi(api, host), { prefix: '/system' });
  await host.fleet.link.presence.setRole('control', true);
  return async () => {
    await Promise.all([stopWatching(), stopBooks()]);
  };
}
