import { z } from 'zod';
import { replayLog } from '../../../libs/calibration/replay-log.ts';
import { offThread } from '../../../libs/common/off-thread.ts';
import { refuse } from '../../../libs/common/refuse.ts';
import { routerFolder } from '../../../libs/config/folder.ts';
import { formatIssue } from '../../../libs/config/load.ts';
import { loadWithPrices } from '../../../libs/config/load-with-prices.ts';
import { profilesFileSchema } from '../../../libs/config/schemas/profiles.ts';
import { Draft } from '../../../libs/config-writer/draft.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const MAX_LINES = 100_000;

const spend = { requests: z.int(), before_usd: z.number(), after_usd: z.number() };
const answer = z.object({
  ...spend,
  changed: z.int(),
  before_local_share: z.number().describe('Of all the requests, refused ones too, those whose first route is local.'),
  after_local_share: z.number(),
  changes: z.array(z.object({ from: z.string(), to: z.string(), reason: z.string().optional(), ...spend })),
  unsure: z.int().describe('Requests for which the log lacks a label, a tier or a forecast that the profile tests.'),
  unpriced: z.int(),
});

export function addReplayRoute(api: SystemApi, { settings }: Control): void {
  const summary = 'Run the newest decisions against sections of profiles.yaml, without saving them';
  api.route({ method: 'POST', path: '/router/replay', summary, body: profilesFileSchema, answer }, async ({ sent }) => {
    const draft = new Draft(await routerFolder(settings.configDir));
    await draft.edit('profiles.yaml', {}, (file) => ({ ...file, ...sent }));
    const { config, errors } = await loadWithPrices(settings, draft.texts());
    if (!config) refuse(422, errors.map(formatIssue).join('\n'));
    return offThread(Infinity, 'libs/calibration/replay-log', replayLog, settings.dataDir, config, {
      maxLines: MAX_LINES,
    });
  });
}
