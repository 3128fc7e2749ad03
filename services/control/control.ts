import type { Catalog } from '../../libs/catalog/catalog.ts';
import type { ConfigWriter } from '../../libs/config-writer/writer.ts';
import type { Host } from '../../libs/host/host.ts';
import type { Bookkeeper } from './bookkeeper.ts';
import type { ConfigWatcher } from './config-watcher.ts';

/** What the System API's routes work with. */
export interface Control extends Host {
  writer: ConfigWriter;
  watcher: ConfigWatcher;
  bookkeeper: Bookkeeper;
  catalog: Catalog;
}
