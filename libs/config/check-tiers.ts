import { modelTerms } from '../pricing/terms.ts';
import { compileRouter, termsOf } from '../routing/tiers/router.ts';
import type { Config } from './config.ts';
import { type FieldPath, shown } from './issue.ts';
import { own } from './own.ts';
import type { FileReport } from './report.ts';
import { routesOfModel, tierConfigOf, usesTiers } from './tier-routes.ts';

function checkModel(model: string, path: FieldPath, config: Config, report: FileReport): void {
  const [route, ...others] = routesOfModel(model, config);
  const [prefix = '', ...rest] = route.split('/');
  if (others.length > 0) {
    report.error({ path, cause: 'more than one provider lists this model', fix: `write it as ${shown(route)}` });
  } else if (rest.length > 0 && own(config.providers, prefix)) {
    if (modelTerms(config, prefix, rest.join('/')).price) return;
    const cause = 'has no price, so its spend is not counted and a client with a budget cannot use it';
    report.warn({ path, cause, fix: `add the model to the prices of ${prefix} in providers.yaml` });
  } else if (prefix !== 'local' && !config.models.some(({ id }) => id === route)) {
    const cause = `no provider lists ${shown(model)}, so it is taken as a local model`;
    report.warn({ path, cause, fix: 'write <provider>/<model> or local/<model>' });
  }
}

/** What matters only once a profile routes by tier. The fields are those of the spec with its overlay. */
export function checkTiers(config: Config, report: FileReport): void {
  if (!usesTiers(config)) return;
  const { spec } = tierConfigOf(config);
  const router = compileRouter(spec);
  for (const tier of router.tiers)
    checkModel(termsOf(router, tier).model, ['tiers', tier.name, 'model'], config, report);
  if (spec.judge.enabled && spec.judge.model) checkModel(spec.judge.model, ['judge', 'model'], config, report);
  if (spec.escalation.fallback && !spec.judge.enabled) {
    const fix = 'for a judge in the gateway, add "judge": { "enabled": true }';
    report.warn({ path: ['escalation', 'fallback'], cause: 'only turnout route runs this command', fix });
  }
}
