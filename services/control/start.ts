import { Catalog } from '../../libs/catalog/catalog.ts';
import { ConfigWriter } from '../../libs/config-writer/writer.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { Bookkeeper } from './bookkeeper.ts';
import { ConfigWatcher } from './config-watcher.ts';
import { serveConsole } from './console-page.ts';
import type { Control } from './control.ts';
import { showAccounts, showNodes } from './fleet-metrics.ts';
import { updatePricesDaily } from './price-updates.ts';
import { applyAutomatically } from './proposals.ts';
import { ROUTES } from './route-list.ts';
import { SystemApi } from './system-api.ts';

export async function start(host: Host): Promise<Stop> {
  // In this order, because no call is made before there is a configuration, and none may be made on stale spend.
  const bookkeeper = await Bookkeeper.start(host);
  const watcher = new ConfigWatcher(host);
  await watcher.publish();
  const catalog = new Catalog(host.settings);
  const stopUpdates = updatePricesDaily(host, catalog);
  const writer = new ConfigWriter(host.settings, watcher, host.log);
  const control: Control = { ...host, writer, watcher, bookkeeper, catalog };
  showAccounts(control);
  showNodes(control);
  const stopApplying = applyAutomatically(control);
  host.listener.register(
    async (scope) => {
      const api = new SystemApi(scope, host, writer);
      for (const addRoutes of ROUTES) addRoutes(api, control);
    },
    { prefix: '/system' },
  );
  serveConsole(host.listener);
  await host.fleet.link.presence.setRole('control', true);
  return async () => {
    stopUpdates();
    await stopApplying();
    await Promise.all([watcher.stop(), bookkeeper.stop()]);
  };
}
