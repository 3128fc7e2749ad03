import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { own } from '../../../libs/config/own.ts';
import { type Pauses, pausesSchema, readPauses, writePause } from '../../../libs/records/pause-file.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const params = z.object({ kind: pausesSchema.keyof(), name: z.string() });

export function addPauseRoutes(api: SystemApi, { settings: { dataDir }, fleet, watcher, log }: Control): void {
  const { config, presence } = fleet.link;
  const exists: Record<keyof Pauses, (name: string) => boolean> = {
    client: (name) => config.required.clients.some((client) => client.name === name),
    provider: (name) => own(config.required.providers, name) !== undefined,
    node: (name) => presence.find(({ node }) => node?.name === name).length > 0,
  };
  const set = async ({ kind, name }: z.output<typeof params>, paused: boolean): Promise<Pauses> => {
    const known = exists[kind](name) || (await readPauses(dataDir))[kind].includes(name);
    if (!known) refuse(404, `There is no ${kind} of that name.`);
    await writePause(dataDir, kind, name, paused);
    log.info({ [kind]: name }, paused ? 'paused by the operator' : 'resumed by the operator');
    await watcher.publish();
    return readPauses(dataDir);
  };

  const one = { path: '/pauses/:kind/:name', params, answer: pausesSchema };
  api.route({ method: 'GET', path: '/pauses', summary: 'List what is paused', answer: pausesSchema }, () =>
    readPauses(dataDir),
  );
  api.route({ ...one, method: 'PUT', summary: 'Pause a client, provider or node' }, (call) => set(call.params, true));
  api.route({ ...one, method: 'DELETE', summary: 'Resume it' }, (call) => set(call.params, false));
}
