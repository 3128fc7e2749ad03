import type { Host, Stop } from '../../libs/host/host.ts';
import { makePlan } from '../../libs/routing/plan.ts';

export function start({ fleet, metrics }: Host): Promise<Stop> {
  const { config, presence } = fleet.link;
  const plans = metrics.counter('plans', 'Plans made, by what decided.', ['profile', 'rule', 'tier']);
  const removed = metrics.counter('routes_removed', 'Routes that a filter took out of a plan.', ['filter']);
  const sensitive = metrics.counter('sensitive_requests', 'Requests that held a secret.', ['client']);
  return fleet.router.serveEach((envelope) => {
    const plan = makePlan(envelope, config.required, presence.census);
    plans.inc({ profile: plan.profile ?? '', rule: plan.rule ?? '', tier: plan.tier?.tier ?? '' });
    for (const { filter } of plan.removed) removed.inc({ filter });
    if (plan.sensitive) sensitive.inc({ client: envelope.client });
    return plan;
  });
}
