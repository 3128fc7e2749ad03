import { own } from '../../../libs/config/own.ts';
import { VENDORS } from '../../../libs/config/vendors.ts';
import type { Additions } from '../../../libs/config-writer/additions.ts';
import type { Fields } from '../../../libs/config-writer/merge-patch.ts';

/** Of the vendors whose prices are built in, so that a budget works from the first request. */
const USUAL_MODELS: Readonly<Record<string, { strong: string; cheap: string }>> = {
  anthropic: { strong: 'claude-sonnet-5-5', cheap: 'claude-haiku-5-5' },
  openai: { strong: 'gpt-5.4', cheap: 'gpt-5.4-mini' },
};

export interface Answers {
  /** By vendor. */
  keys: Record<string, string>;
  hasLocalServer: boolean;
  /** Absent if the client `default` is not to use providers. */
  dailyUsd?: number;
}

function autoProfile({ keys, hasLocalServer }: Answers): Fields | undefined {
  const [vendor, models] = Object.entries(USUAL_MODELS).find(([name]) => own(keys, name)) ?? [];
  if (!models) return undefined;
  const cheap = `${vendor}/${models.cheap}`;
  return {
    local_model: '*',
    rules: [
      { name: 'secrets stay local', when: { sensitive: true }, route: 'local' },
      { name: 'hard work', when: { difficulty: ['hard'] }, route: `${vendor}/${models.strong}` },
      { name: 'everything else', route: hasLocalServer ? 'local' : cheap },
    ],
    fallback: hasLocalServer ? ['local', cheap] : [cheap],
  };
}

export function firstSetup(answers: Answers): Additions {
  const { keys, dailyUsd } = answers;
  const auto = autoProfile(answers);
  const providers = Object.keys(keys).map((name) => [
    name,
    { ...VENDORS[name], models: Object.values(own(USUAL_MODELS, name) ?? {}) },
  ]);
  return {
    providers: Object.fromEntries(providers),
    keys,
    profiles: auto ? { auto } : {},
    aliases: {},
    clients: dailyUsd ? { default: { policy: 'hybrid', budget: { daily_usd: dailyUsd } } } : {},
  };
}
