import type { VNode } from 'preact';
import type { Status } from '../../routes/status.ts';
import { count, duration, NONE, percent, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { Bar } from '../ui/bar.tsx';
import { BudgetBar } from '../ui/budget-bar.tsx';
import { Stat } from '../ui/stat.tsx';

export function Headlines({ status: { spend, today, month, saving_against, latency } }: { status: Status }): VNode {
  const spent = (label: string, amount: number, budget?: number): VNode => (
    <Stat
      label={label}
      value={usd(amount)}
      note={budget ? `of a ${usd(budget)} budget` : <a href={link('clients')}>Set a fleet budget</a>}
    >
      <BudgetBar spent={amount} budget={budget} />
    </Stat>
  );
  const share = today.local_share;
  return (
    <div class="stats">
      {spent('Spent today', spend.today_usd, spend.daily_usd)}
      {spent('Spent this month', spend.month_usd, spend.monthly_usd)}
      <Stat
        label="Estimated saving"
        value={month.saving_usd === undefined ? NONE : usd(month.saving_usd)}
        note={saving_against ? `this month, against ${saving_against}` : 'Needs a profile with a provider route'}
      />
      <Stat label="Local share" value={share === undefined ? NONE : percent(share)} note="of today's answers">
        {share !== undefined && <Bar parts={{ good: share, paid: 1 - share }} />}
      </Stat>
      <Stat
        label="Median latency"
        value={latency ? duration(latency.p50_ms) : NONE}
        note={
          latency
            ? `95% within ${duration(latency.p95_ms)}, of the last ${count(latency.requests)} requests`
            : 'No live request among the latest'
        }
      />
    </div>
  );
}
