import type { Conversation } from './conversation.ts';
import type { JsonSource } from './json/source.ts';
import { asText, isSet, type JsonObject, withField } from './json/values.ts';
import type { Target } from './types.ts';

/** What a translation is written from. */
export interface Outgoing {
  conversation: Conversation;
  target: Target;
  source: JsonSource;
  stream: boolean;
  maxOutputTokens: number | undefined;
  /** Collects the fields that this upstream cannot be given. */
  dropped: Set<string>;
}

/** `value` if the upstream takes it. Otherwise it is reported under `name`. */
export function carry<T>({ dropped }: Outgoing, name: string, value: T | undefined, taken: boolean): T | undefined {
  if (taken) return value;
  if (value !== undefined) dropped.add(name);
  return undefined;
}

/** `holder` without one field, which is reported if it was there. */
export function without(holder: JsonObject, key: string, dropped: Set<string>): JsonObject {
  if (!isSet(holder[key])) return holder;
  dropped.add(key);
  return withField(holder, key, undefined);
}

/** A client that asks for `auto` cannot know which model's rules its request must meet. */
export function choseModel(json: JsonObject, { model }: Target): boolean {
  return asText(json.model).endsWith(model);
}

/** A request without its sampling fields, for a model that takes only their defaults. */
export function withoutSampling(json: JsonObject, dropped: Set<string>): JsonObject {
  const refused = ['temperature', 'top_p', 'top_k'].filter((name) => json[name] !== 1);
  return refused.reduce((rest, name) => without(rest, name, dropped), json);
}

/** The longest tool name that every upstream takes. */
export const MAX_TOOL_NAME_LENGTH = 64;

export const NO_ARGUMENTS = { type: 'object', properties: {} };
