import { parseConfig } from '../../libs/config/parse.ts';
import type { Envelope, FleetView, LocalModel } from '../../libs/routing/types.ts';

export const CLAUDE = 'anthropic/claude-sonnet-5-5';
export const GPT = 'openai/gpt-test';
export const SECRET = { detector: 'password', where: 'messages[2]', fingerprint: '0123456789abcdef' };

const CLIENTS = [
  { name: 'hybrid', policy: 'hybrid' },
  { name: 'hinting', policy: 'hybrid', allow_hint: true },
  { name: 'trusted', policy: 'hybrid', allow_sensitive: true },
  { name: 'budgeted', policy: 'hybrid', budget: { daily_usd: 1 } },
  { name: 'private', policy: 'local-only', allow_sensitive: true },
].map((client, index) => ({ ...client, key_sha256: String(index).padStart(64, 'a') }));

const PROVIDERS = {
  anthropic: { type: 'anthropic', models: ['claude-sonnet-5-5'] },
  openai: {
    type: 'openai',
    base_url: 'https://api.openai.com/v1',
    prices: { 'gpt-test': { input: 1, output: 4, context: 100_000, max_output: 16_000 } },
  },
  relay: { type: 'openai', base_url: 'https://api.openai.com.relay.test/v1' },
  keyless: { type: 'anthropic' },
};

/** A configuration with the clients and providers above, given the content of profiles.yaml and models.json. */
export function configOf(profiles: object, models: object[] = []) {
  const { config, errors } = parseConfig({
    'clients.yaml': JSON.stringify({ clients: CLIENTS }),
    'providers.yaml': JSON.stringify({ providers: PROVIDERS }),
    'profiles.yaml': JSON.stringify(profiles),
    'models.json': JSON.stringify(models),
    'router.local.json': JSON.stringify({ tiers: { haiku: { model: 'local' }, opus: { model: GPT } } }),
  });
  if (!config) throw new Error(JSON.stringify(errors));
  return config;
}

export function fleetOf(...models: (Partial<LocalModel> & { id: string })[]): FleetView {
  return {
    models: new Map(models.map((model) => [model.id, { loaded: false, ...model }])),
    providers: new Set(['anthropic', 'openai', 'relay']),
  };
}

export function envelopeOf(facts: Partial<Envelope['facts']> = {}, rest: Partial<Envelope> = {}): Envelope {
  return {
    id: 'request',
    client: 'hybrid',
    hint: 'auto',
    findings: [],
    ...rest,
    facts: {
      protocol: 'chat',
      model: 'auto',
      stream: false,
      choices: 1,
      maxInputTokens: 300,
      promptTokens: 100,
      pointsElsewhere: false,
      hasImages: false,
      hasTools: false,
      jsonSchema: false,
      inToolLoop: false,
      ...facts,
    },
  };
}
