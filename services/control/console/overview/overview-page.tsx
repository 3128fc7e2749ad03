import type { VNode } from 'preact';
import type { BatchPage } from '../../routes/batches.ts';
import type { Status } from '../../routes/status.ts';
import { count, plural } from '../lib/format.ts';
import { LIVE_MS, useGet } from '../lib/use-get.ts';
import { Badge } from '../ui/badge.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { ClientsCard } from './clients-card.tsx';
import { Headlines } from './headlines.tsx';
import { LanesCard } from './lanes-card.tsx';
import { LatestCard } from './latest-card.tsx';
import { NodesCard } from './nodes-card.tsx';
import { RoutesCard } from './routes-card.tsx';
import { troublesOf } from './troubles.ts';

export function OverviewPage(): VNode {
  const status = useGet<Status>('/status', LIVE_MS);
  const batches = useGet<BatchPage>('/batches?open=true', 5 * LIVE_MS).data?.batches ?? [];
  const { data, error } = status;
  const about =
    data && `${plural(data.today.requests, 'request')} today, ${count(data.today.errors)} failed. Days are UTC.`;
  const pulse = data && <Badge tone={error ? 'bad' : 'good'}>{error ? 'Not live' : 'Live'}</Badge>;
  return (
    <Page title="Overview" about={about} actions={pulse}>
      <Loaded from={status}>
        {(now) => (
          <>
            {troublesOf(now, batches).map(({ tone, text, href, remedy }) => (
              <Notice key={text} tone={tone}>
                {text} {href ? <a href={href}>{remedy}</a> : remedy}
              </Notice>
            ))}
            <Headlines status={now} />
            <div class="columns">
              <NodesCard nodes={now.nodes} onChange={status.reload} />
              <LanesCard lanes={now.lanes} />
              <RoutesCard />
              <ClientsCard clients={now.clients} />
            </div>
            <LatestCard />
          </>
        )}
      </Loaded>
    </Page>
  );
}
