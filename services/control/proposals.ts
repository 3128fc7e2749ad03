import { type Proposal, proposalsOf, withProposal } from '../../libs/calibration/proposals.ts';
import { readSummary, type Summary } from '../../libs/calibration/summary.ts';
import { refuse } from '../../libs/common/refuse.ts';
import { Routine } from '../../libs/common/routine.ts';
import type { Edit } from '../../libs/config-writer/writer.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { warner } from '../../libs/telemetry/log.ts';
import type { Control } from './control.ts';

const AUTO_APPLY_MS = 2000;

type ProfilesFile = { profiles?: Record<string, { rules?: { name: string }[] | null }> };

export function proposalsNow({ fleet: { link } }: Host, summary: Summary): Proposal[] {
  return proposalsOf({ ...summary, config: link.config.required, fleet: link.presence.census, now: Date.now() });
}

export function describe({ rule, route, profile }: Proposal): string {
  return `route "${rule.name}" to ${route} in the profile ${profile}`;
}

/** A proposal's position is one among the rules in force, so the file must still have those. */
export function applying(proposal: Proposal, { fleet }: Host): Edit<void> {
  const names = (rules?: { name: string }[] | null): string => JSON.stringify(rules?.map(({ name }) => name) ?? []);
  const inForce = names(fleet.link.config.required.profiles[proposal.profile]?.rules);
  return (draft) =>
    draft.edit<ProfilesFile>('profiles.yaml', {}, (file) => {
      const profile = file.profiles?.[proposal.profile];
      if (!profile || names(profile.rules) !== inForce)
        refuse(409, 'profiles.yaml has changed. Read the proposals again.');
      profile.rules = withProposal(profile.rules ?? [], proposal);
      return file;
    });
}

/** Applies one proposal at a time, since each moves the rules that the next is placed among. */
export function applyAutomatically(control: Control): Stop {
  const { fleet, settings, writer, metrics, log } = control;
  const applied = metrics.counter('calibration_auto_applied', 'Proposals that were applied automatically.', ['to']);
  const pass = async (): Promise<void> => {
    if (!fleet.link.config.current?.calibration.auto_apply) return;
    const summary = await readSummary(settings.dataDir);
    const proposal = proposalsNow(control, summary).find(({ allowed, supported }) => allowed && supported);
    if (!proposal) return;
    await writer.change(describe(proposal), applying(proposal, control), writer.revision);
    applied.inc({ to: proposal.route === 'local' ? 'local' : 'provider' });
  };
  const routine = new Routine(AUTO_APPLY_MS, pass, warner(log, 'cannot apply a calibration proposal'));
  return () => routine.stop();
}
