import type { VNode } from 'preact';
import type { Labels } from '../../../../libs/classify/labels.ts';
import type { Explanation } from '../../../../libs/routing/explain.ts';
import type { RuleVerdict } from '../../../../libs/routing/follow-profile.ts';
import { RuledOut } from '../decisions/ruled-out.tsx';
import { labelsOf } from '../decisions/words.ts';
import { count, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Facts } from '../ui/facts.tsx';
import { Notice } from '../ui/notice.tsx';
import { RouteName } from '../ui/route-name.tsx';
import { Table } from '../ui/table.tsx';

export function Verdict({ explanation, labels }: { explanation: Explanation; labels: Labels }): VNode {
  const { route, profile, rule, fallback, rules, removed, findings, refusal, price, tier, features } = explanation;
  const result = ({ name, matched }: RuleVerdict): VNode => (
    <Badge tone={matched && name === rule ? 'good' : 'plain'}>{matched ? 'matched' : 'no'}</Badge>
  );
  return (
    <>
      <Notice>{refusal && `It would be refused with ${refusal.status}. ${refusal.message}`}</Notice>
      <div class="columns narrow-first">
        <Card title="Decision">
          <div class="body">
            <Facts
              of={{
                Route: <RouteName route={route} />,
                Labels: labelsOf(explanation.classification ?? labels),
                Rule: rule,
                Tier: tier && `${tier.tier}: ${tier.reason}`,
                Fallback: fallback.join(', '),
                Prompt: `about ${count(features.prompt_tokens)} tokens`,
                Price: price && `${usd(price.input ?? 0)} in, ${usd(price.output ?? 0)} out, per million tokens`,
                Secrets: findings.map(({ detector, fingerprint }) => `${detector} (${fingerprint})`).join(', '),
              }}
            />
          </div>
        </Card>
        <Card title="Rules" aside={profile && <a href={link('profiles', { name: profile })}>Edit {profile}</a>}>
          <Table
            rows={rules}
            columns={[
              { title: 'Rule', kind: 'text', cell: ({ name }) => name },
              { title: 'Result', cell: result },
              { title: 'Why', kind: 'text', cell: ({ reason }) => reason },
              { title: 'Route', kind: 'minor', cell: (verdict) => <RouteName route={verdict.route} /> },
            ]}
            empty={
              <Empty title="No rule was tried">The model names a route itself, or its profile has no rules.</Empty>
            }
          />
          {rules.at(-1)?.matched && <footer class="muted">The first match wins, so no later rule is tried.</footer>}
        </Card>
      </div>
      <RuledOut removed={removed} />
    </>
  );
}
