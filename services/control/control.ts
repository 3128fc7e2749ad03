import type { ConfigWriter } from '../../libs/config-writer/writer.ts';
import type { Host } from '../../libs/host/host.ts';

/** What the System API's routes work with. */
export interface Control extends Host {
  writer: ConfigWriter;
}
