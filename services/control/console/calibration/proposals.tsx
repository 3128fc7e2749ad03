import type { VNode } from 'preact';
import { LEAST_COMPARISONS } from '../../../../libs/calibration/thresholds.ts';
import type { CalibrationReport } from '../../routes/calibration.ts';
import { labelsOf } from '../decisions/words.ts';
import { call } from '../lib/api.ts';
import { count, percent, usd } from '../lib/format.ts';
import { ActionButton } from '../ui/action-button.tsx';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

type Proposal = CalibrationReport['proposals'][number];

const evidence = ({ local_ok_rate, comparisons, supported }: Proposal): VNode => (
  <>
    {percent(local_ok_rate)} <span class="muted">of {count(comparisons)}</span> {!supported && <Badge>unsure</Badge>}
  </>
);

const effect = ({ monthly_saving_usd: saving }: Proposal): string =>
  saving === undefined ? 'has no price' : `${saving < 0 ? 'costs' : 'saves'} ${usd(Math.abs(saving))}`;

const requests = (proposal: Proposal): VNode => (
  <>
    <b>{labelsOf(proposal)}</b>
    <small class="phone-only">
      In {proposal.profile}. Local is good in {evidence(proposal)}; monthly, it {effect(proposal)}
    </small>
  </>
);

export function Proposals({ report, onApplied }: { report: CalibrationReport; onApplied(): void }): VNode {
  const apply = ({ id, allowed, profile, route }: Proposal): VNode => (
    <ActionButton
      primary
      label="Apply"
      warning={allowed ? undefined : `The profile ${profile} does not use ${route} yet. It would send prompts there.`}
      run={() => call('POST', '/router/calibration/apply', { id }).then(onApplied)}
    />
  );
  return (
    <Card
      title="Proposals"
      aside={report.auto_apply ? 'Sure ones apply by themselves' : 'Each adds one rule to a profile'}
    >
      <Table
        rows={report.proposals}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Requests', kind: 'text', cell: requests },
          { title: 'Profile', kind: 'minor', cell: ({ profile }) => profile },
          { title: 'From', kind: 'minor', cell: ({ current }) => <RouteName route={current} /> },
          { title: 'To', cell: ({ route }) => <RouteName route={route} /> },
          { title: 'Local is good', kind: 'minor', cell: evidence },
          { title: 'Monthly estimate', kind: 'number minor', cell: effect },
          { title: 'Actions', kind: 'actions', cell: apply },
        ]}
        empty={
          <Empty title="Nothing to propose">
            A proposal comes when {LEAST_COMPARISONS} comparisons of one task and difficulty disagree with a profile.
          </Empty>
        }
      />
    </Card>
  );
}
