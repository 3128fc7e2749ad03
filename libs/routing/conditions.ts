import type { Labels } from '../classify/labels.ts';
import type { Conditions } from '../config/schemas/profiles.ts';
import { needsProvider } from '../outcomes/needs-provider.ts';
import type { Envelope, Hint, LocalModel } from './types.ts';

/** What rules can test, under the names that rules and `explain` use. What is absent is unknown. */
export interface Features extends Labels {
  client: string;
  hint: Hint;
  sensitive: boolean;
  has_images: boolean;
  has_tools: boolean;
  json_schema: boolean;
  stream: boolean;
  prompt_tokens: number;
  max_tokens: number;
  local_ready: boolean;
  local_context?: number;
  needs_provider?: boolean;
}

export interface Condition {
  holds(features: Features): boolean;
  /** Why it does not hold. */
  objection(features: Features): string;
}

export function featuresOf(envelope: Envelope, localModel: LocalModel | undefined, quality?: number): Features {
  const { facts, labels, forecast } = envelope;
  return {
    client: envelope.client,
    hint: envelope.hint,
    sensitive: envelope.findings.length > 0,
    has_images: facts.hasImages,
    has_tools: facts.hasTools,
    json_schema: facts.jsonSchema,
    stream: facts.stream,
    prompt_tokens: facts.promptTokens,
    max_tokens: facts.maxOutputTokens ?? 0,
    local_ready: localModel?.loaded ?? false,
    local_context: localModel?.context,
    needs_provider: forecast && needsProvider(forecast, quality),
    task: labels?.task ?? 'unknown',
    difficulty: labels?.difficulty ?? 'unknown',
  };
}

function equals(name: keyof Features, wanted: boolean): Condition {
  return {
    holds: (features) => features[name] === wanted,
    objection: (features) => `${name} is ${features[name] ?? 'unknown'}`,
  };
}

function oneOf(name: 'client' | 'hint' | 'task' | 'difficulty', list: readonly string[]): Condition {
  const wanted = new Set(list);
  return {
    holds: (features) => wanted.has(features[name]),
    objection: (features) => `${name} is ${features[name]}`,
  };
}

function over(name: 'prompt_tokens' | 'max_tokens', limit: number | 'local_context'): Condition {
  const tokens = (features: Features): number | undefined => (limit === 'local_context' ? features[limit] : limit);
  return {
    holds: (features) => features[name] > (tokens(features) ?? Infinity),
    objection: (features) => `${name} is ${features[name]}, not over ${tokens(features) ?? 'an unknown local_context'}`,
  };
}

type Wanted = { [Name in keyof Conditions]-?: NonNullable<Conditions[Name]> };

/** The type makes a condition that is added to the schema a compile error until it has an entry here. */
const COMPILERS: { [Name in keyof Wanted]: (wanted: Wanted[Name]) => Condition } = {
  clients: (list) => oneOf('client', list),
  hint: (list) => oneOf('hint', list),
  sensitive: (wanted) => equals('sensitive', wanted),
  has_images: (wanted) => equals('has_images', wanted),
  has_tools: (wanted) => equals('has_tools', wanted),
  json_schema: (wanted) => equals('json_schema', wanted),
  stream: (wanted) => equals('stream', wanted),
  local_ready: (wanted) => equals('local_ready', wanted),
  needs_provider: (wanted) => equals('needs_provider', wanted),
  prompt_tokens_over: (limit) => over('prompt_tokens', limit),
  max_tokens_over: (limit) => over('max_tokens', limit),
  task: (list) => oneOf('task', list),
  difficulty: (list) => oneOf('difficulty', list),
};

export function compileConditions(when: Partial<Wanted>): Condition[] {
  const compile = <Name extends keyof Wanted>(name: Name): Condition[] => {
    const wanted = when[name];
    return wanted === undefined ? [] : [COMPILERS[name](wanted)];
  };
  return (Object.keys(COMPILERS) as (keyof Wanted)[]).flatMap(compile);
}
