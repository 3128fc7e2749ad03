import type { VNode } from 'preact';
import type { Decision } from '../../../../libs/records/decision-log.ts';
import { path } from '../lib/api.ts';
import { count, duration } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { useGet } from '../lib/use-get.ts';
import { Card } from '../ui/card.tsx';
import { Facts } from '../ui/facts.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';
import { RuledOut } from './ruled-out.tsx';
import { costOf, labelsOf } from './words.ts';

function factsOf(decision: Decision): VNode {
  const { batch, tier, prompt_tokens: prompt, completion_tokens: output = 0, cache_read_tokens: cached } = decision;
  return (
    <Facts
      of={{
        Request: <code>{decision.id}</code>,
        Time: new Date(decision.time).toLocaleString(),
        Client: decision.client,
        Endpoint: <code>{decision.endpoint}</code>,
        'Asked for': <code>{decision.requested}</code>,
        Batch: batch && <a href={link('batches', { id: batch })}>{batch}</a>,
        Tags: decision.tags?.join(', '),
        Labels: labelsOf(decision),
        Profile: decision.profile,
        Rule: decision.rule,
        Tier: tier && `${tier}: ${decision.tier_reason}`,
        'Answer cache': decision.cache,
        Route: <RouteName route={decision.route} />,
        Status: decision.status,
        Tokens: prompt && `${count(prompt)} in${cached ? ` (${count(cached)} cached)` : ''}, ${count(output)} out`,
        Cost: costOf(decision),
        Took: duration(decision.latency_ms),
      }}
    />
  );
}

export function DecisionDetails({ id }: { id: string }): VNode {
  return (
    <div class="body">
      <Loaded from={useGet<Decision>(path`/decisions/${id}`)}>
        {(decision) => (
          <>
            <Notice>{decision.error}</Notice>
            {factsOf(decision)}
            <RuledOut removed={decision.removed} />
            {decision.attempts && (
              <Card title="Attempts">
                <Table
                  rows={decision.attempts}
                  columns={[
                    { title: 'Route', cell: ({ route }) => <RouteName route={route} /> },
                    { title: 'Result', kind: 'text', cell: ({ result, error }) => error ?? result },
                    { title: 'Waited', kind: 'number', cell: ({ waited_ms }) => duration(waited_ms) },
                    { title: 'Took', kind: 'number', cell: ({ took_ms }) => duration(took_ms) },
                  ]}
                />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
