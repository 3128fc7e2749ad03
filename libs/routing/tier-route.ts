import { routesOfModel, tierConfigOf } from '../config/tier-routes.ts';
import { perConfig } from './per-config.ts';
import { judgeModel } from './tiers/judge.ts';
import { compileRouter, type Router, termsOf } from './tiers/router.ts';

/** A configuration's tiers, with their models as a rule would name them. */
export interface FleetTiers {
  router: Router;
  /** By tier. */
  routes: ReadonlyMap<string, string>;
  judgeRoute: string;
}

export const fleetTiersOf = perConfig((config): FleetTiers => {
  const router = compileRouter(tierConfigOf(config).spec);
  const { escalation, judge } = router.spec;
  // Only the command line runs a fallback command. It still counts as a layer, or escalated tasks would go a rank up.
  if (escalation.fallback && !judge.enabled) router.layers = [...router.layers, 'fallback'];
  return {
    router,
    routes: new Map(router.tiers.map((tier) => [tier.name, routesOfModel(termsOf(router, tier).model, config)[0]])),
    judgeRoute: routesOfModel(judgeModel(router), config)[0],
  };
});
