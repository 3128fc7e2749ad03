import { FORGET, forgetAll } from '../../libs/calibration/forget.ts';
import { inTurn } from '../../libs/common/in-turn.ts';
import { Routine } from '../../libs/common/routine.ts';
import { Duty } from '../../libs/fleet/duty.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';
import { Keeper } from './keeper.ts';
import { Shift } from './shift.ts';

const PASS_MS = 1000;

export async function start(host: Host): Promise<Stop> {
  const { settings, fleet, metrics, log } = host;
  const { link } = fleet;
  const duty = new Duty(link, 'calibration');
  const oneAtATime = inTurn();
  let shift: Shift | undefined;

  const compared = metrics.counter('calibration_comparisons', 'Comparisons, by who won or why nobody did.', ['result']);
  metrics.gauge('calibration_samples', 'Samples that the worker on duty keeps.', ['state'], () =>
    (['pending', 'judged', 'failed'] as const).map((state) => [{ state }, shift?.keeper.summary[state] ?? 0]),
  );
  metrics.gauge(
    'calibration_local_ok_ratio',
    "How often a local model's answer was as good as the provider's.",
    ['model', 'task', 'difficulty'],
    () =>
      (shift?.keeper.summary.cells ?? []).map(({ local_model, task, difficulty, local_ok_rate }) => [
        { model: local_model, task, difficulty },
        local_ok_rate,
      ]),
  );

  const endShift = async (): Promise<void> => {
    await shift?.end();
    shift = undefined;
  };
  const pass = async (): Promise<void> => {
    if (!link.config.current || link.config.current.standIn) return;
    const standing = await duty.claim();
    if (standing !== 'held') await endShift();
    if (standing === 'elsewhere') return;
    shift ??= new Shift(host, duty, await Keeper.open(host), compared);
    await shift.keep();
  };
  const routine = new Routine(PASS_MS, () => oneAtATime(pass), warner(log, 'cannot keep the calibration samples'));
  fleet.errands.handle(FORGET, () =>
    oneAtATime(async () => {
      await endShift();
      await forgetAll(settings.dataDir);
    }),
  );
  await link.presence.setRole('calibration', true);

  return async () => {
    await routine.stop();
    await oneAtATime(endShift);
  };
}
