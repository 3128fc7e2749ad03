import type { Config } from '../config/config.ts';
import { internalClient } from '../config/internal-clients.ts';
import type { RequestFacts } from '../protocol/types.ts';
import { ANY_MODEL } from './local-models.ts';
import { perConfig } from './per-config.ts';
import { type Decision, decide } from './plan.ts';
import type { Envelope, FleetView } from './types.ts';

/** A request that has nothing but text. */
export const PLAIN_FACTS: Omit<RequestFacts, 'model' | 'promptTokens' | 'maxInputTokens'> = {
  protocol: 'chat',
  stream: false,
  choices: 1,
  pointsElsewhere: false,
  hasImages: false,
  hasTools: false,
  jsonSchema: false,
  inToolLoop: false,
};

/** Stands in for the model that `*` means, where only a node could name it. */
export const UNNAMED_MODEL = '(any)';

/** The fleet as the files describe it, with every key in place and every model loaded. */
export function assumedFleet(config: Config): FleetView {
  const named = Object.values(config.profiles).map(({ local_model }) => local_model);
  const listed = config.models.map(({ id }) => id);
  const ids = [...(listed.length > 0 ? listed : [UNNAMED_MODEL]), ...named.filter((id) => id !== ANY_MODEL)];
  return {
    models: new Map(ids.map((id) => [id, { id, loaded: true }])),
    providers: new Set(Object.keys(config.providers)),
  };
}

const ANYONE = { ...internalClient('@anyone', 1), budget: undefined };
const forAnyone = perConfig((config): Config => ({ ...config, clients: [ANYONE], aliases: {} }));

/** Where a profile sends a plain request of a hybrid client that no rule names. */
export function dryRun(
  config: Config,
  fleet: FleetView,
  {
    profile,
    labels,
    tier,
    promptTokens,
  }: Pick<Envelope, 'labels' | 'tier'> & { profile: string; promptTokens: number },
): Decision {
  const facts = { ...PLAIN_FACTS, model: `auto:${profile}`, promptTokens, maxInputTokens: promptTokens * 3 };
  return decide(
    { id: '', client: ANYONE.name, hint: 'auto', facts, findings: [], labels, tier },
    forAnyone(config),
    fleet,
  );
}
