import { ConfigWriter } from '../../libs/config-writer/writer.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { keepBooks } from './bookkeeper.ts';
import { ConfigWatcher } from './config-watcher.ts';
import type { Control } from './control.ts';
import { ROUTES } from './route-list.ts';
import { SystemApi } from './system-api.ts';

export async function start(host: Host): Promise<Stop> {
  // In this order, because no call is made before there is a configuration, and none may be made on stale spend.
  const stopBooks = await keepBooks(host);
  const watcher = new ConfigWatcher(host);
  await watcher.publish();
  const control: Control = { ...host, writer: new ConfigWriter(host.settings, watcher, host.log) };
  host.listener.register(
    async (scope) => {
      const api = new SystemApi(scope, host, control.writer);
      for (const addRoutes of ROUTES) addRoutes(api, control);
    },
    { prefix: '/system' },
  );
  await host.fleet.link.presence.setRole('control', true);
  return async () => {
    await Promise.all([watcher.stop(), stopBooks()]);
  };
}
