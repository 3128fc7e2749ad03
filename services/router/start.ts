import type { Host, Stop } from '../../libs/host/host.ts';
import { makePlan } from '../../libs/routing/plan.ts';

export function start({ fleet, metrics }: Host): Promise<Stop> {
  const { config, presence } = fleet.link;
  const plans = metrics.counter('plans', 'Plans made, by the profile and rule that decided.', ['profile', 'rule']);
  return fleet.router.serve(async (envelopes) =>
    envelopes.map((envelope) => {
      const plan = makePlan(envelope, config.required, presence.census);
      plans.inc({ profile: plan.profile ?? '', rule: plan.rule ?? '' });
      return plan;
    }),
  );
}
