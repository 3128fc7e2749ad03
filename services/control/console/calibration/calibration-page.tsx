import type { VNode } from 'preact';
import type { CalibrationReport } from '../../routes/calibration.ts';
import { count, plural, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { BudgetBar } from '../ui/budget-bar.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { Prose } from '../ui/prose.tsx';
import { Stat } from '../ui/stat.tsx';
import { CellGrid } from './cell-grid.tsx';
import { DialCard } from './dial-card.tsx';
import { Proposals } from './proposals.tsx';

function headlines({
  judged,
  pending,
  failed,
  samples,
  spent_today_usd,
  daily_usd,
  ...rest
}: CalibrationReport): VNode {
  return (
    <div class="stats">
      <Stat label="Compared" value={count(judged)} note={`of ${plural(samples, 'sample')}, ${count(failed)} failed`} />
      <Stat
        label="Waiting"
        value={count(pending)}
        note={rest.judge ? `for the judge ${rest.judge}` : 'No judge is set'}
      />
      <Stat label="Spent today" value={usd(spent_today_usd)} note={`of a ${usd(daily_usd)} budget`}>
        <BudgetBar spent={spent_today_usd} budget={daily_usd} />
      </Stat>
    </div>
  );
}

export function CalibrationPage(): VNode {
  const found = useGet<CalibrationReport>('/router/calibration', LIVE_MS);
  return (
    <Page title="Calibration" about="Where your local model is as good as a provider, judged on your own requests.">
      <Loaded from={found}>
        {(report) => (
          <>
            <Notice tone={report.status.state === 'error' ? 'bad' : 'warn'}>
              {report.status.reason && <Prose text={report.status.reason} />}
            </Notice>
            {headlines(report)}
            {report.cells.length === 0 ? (
              <div class="card">
                <Empty title="Nothing has been compared yet">
                  Give a <a href={link('profiles')}>profile</a> a provider route, and turn on calibration for a hybrid{' '}
                  <a href={link('clients')}>client</a>. A few of its requests are then answered both ways and judged.
                </Empty>
              </div>
            ) : (
              <Proposals report={report} onApplied={found.reload} />
            )}
            <div class="columns">
              {[...new Set(report.cells.map(({ local_model }) => local_model))].map((model) => (
                <CellGrid key={model} model={model} cells={report.cells} />
              ))}
              {report.dials.map((dial) => (
                <DialCard key={dial.profile} dial={dial} />
              ))}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
