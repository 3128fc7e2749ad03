import type { Conversation } from './conversation.ts';
import type { JsonSource } from './json/source.ts';
import { isSet, type JsonObject, withField } from './json/values.ts';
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

/** The longest tool name that every upstream takes. */
export const MAX_TOOL_NAME_LENGTH = 64;

export const NO_ARGUMENTS = { type: 'object', properties: {} };
