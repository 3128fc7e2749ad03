import { existsSync } from 'node:fs';
import { readSpecFiles, readTierConfig, type SpecFiles } from '../../../libs/cascade/files.ts';
import type { TierClassifier } from '../../../libs/cascade/tier-classifier.ts';
import { readSettings, type Settings } from '../../../libs/config/settings.ts';
import { type Asker, type Askers, cascade } from '../../../libs/routing/tiers/cascade.ts';
import { judgeModel } from '../../../libs/routing/tiers/judge.ts';
import { compileRouter, findTier, type Router } from '../../../libs/routing/tiers/router.ts';
import type { Layer, RouteOptions, TierDecision } from '../../../libs/routing/tiers/types.ts';
import { type KnobFlags, routeOptions, type SpecFlags } from './flags.ts';

export function specFilesOf({ config, spec, local }: SpecFlags): Promise<SpecFiles> {
  if (config !== undefined && !existsSync(config)) throw new Error(`There is no folder at ${config}.`);
  if (local !== undefined && !existsSync(local)) console.error(`turnout: there is no overlay at ${local}.`);
  return readSpecFiles(readSettings({ config }, process.env).configDir, spec || undefined, local);
}

/** The cascade on the command line. Each layer is loaded when a task first needs it, so a confident task loads none. */
export class Decider {
  readonly router: Router;
  readonly options: RouteOptions;
  /** How many tasks each layer was asked about, and how often it failed. */
  readonly asked = { classifier: 0, fallback: 0, judge: 0 };
  readonly failed = { classifier: 0, fallback: 0, judge: 0 };
  readonly #askers: Askers;
  #classifier: TierClassifier | undefined;

  constructor(files: SpecFiles, flags: KnobFlags) {
    const router = compileRouter(files.spec);
    const settings: Settings = readSettings(flags, process.env);
    this.router = router;
    this.options = routeOptions(router, flags, process.env);
    this.#askers = {
      classifier: this.#lazy('classifier', async () => {
        const { TierClassifier } = await import('../../../libs/cascade/tier-classifier.ts');
        const classifier = new TierClassifier(readTierConfig(files), settings, console.error);
        this.#classifier = classifier;
        return (task) => classifier.classify(task);
      }),
      fallback: this.#lazy('fallback', async () => {
        const { askCommand } = await import('../../../libs/cascade/fallback-command.ts');
        return async (task) => {
          const tier = findTier(router, await askCommand(flags.fallback ?? files.spec.escalation.fallback, task));
          if (!tier) throw new Error('it printed no tier');
          return tier.name;
        };
      }),
      judge: this.#lazy('judge', async () => {
        const { directJudge } = await import('../../../libs/cascade/direct-judge.ts');
        return directJudge(router, judgeModel(router, this.options.profile), settings.configDir, process.env);
      }),
      onFailure: (layer, { message }) => {
        if (this.failed[layer]++ === 0) console.error(`turnout: the ${layer} failed, so the pick stands: ${message}`);
      },
    };
  }

  decide(task: string, options?: RouteOptions): Promise<TierDecision> {
    return cascade(this.router, task, { ...this.options, ...options }, this.#askers);
  }

  async close(): Promise<void> {
    await this.#classifier?.close();
  }

  #lazy(layer: Layer, load: () => Promise<Asker>): Asker {
    let loading: Promise<Asker> | undefined;
    return async (task) => {
      this.asked[layer]++;
      loading ??= load();
      return (await loading)(task);
    };
  }
}
