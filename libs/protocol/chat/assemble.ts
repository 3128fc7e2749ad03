import { asObject, asObjects, asText, isSet, type JsonObject } from '../json/values.ts';

type Draft = Record<string, unknown>;

/** Fields that a stream gives in fragments. Of any other, the last value counts. */
const FRAGMENTED = new Set(['content', 'reasoning_content', 'reasoning', 'refusal', 'text', 'arguments']);

function merge(draft: Draft, fields: JsonObject): void {
  for (const [key, value] of Object.entries(fields)) {
    if (typeof value === 'string' && FRAGMENTED.has(key)) draft[key] = asText(draft[key]) + value;
    else if (isSet(value) && (value !== '' || !draft[key])) draft[key] = value;
    else draft[key] ??= value;
  }
}

function draft(): Draft {
  return Object.create(null);
}

/** Puts the chunks of a one-choice stream together into the reply that the server would have given unstreamed. */
export class Assembler {
  readonly #reply = draft();
  readonly #choice = draft();
  readonly #message = draft();
  readonly #calls = new Map<unknown, { fields: Draft; called: Draft }>();

  add({ choices, ...head }: JsonObject): void {
    merge(this.#reply, head);
    for (const { delta, ...choice } of asObjects(choices)) {
      const { tool_calls: calls, ...message } = asObject(delta);
      merge(this.#choice, choice);
      merge(this.#message, message);
      for (const { index, function: called, ...fields } of asObjects(calls)) {
        const call = this.#calls.get(index) ?? { fields: draft(), called: draft() };
        this.#calls.set(index, call);
        merge(call.fields, fields);
        merge(call.called, asObject(called));
      }
    }
  }

  reply(protocol: 'chat' | 'completions'): JsonObject {
    if (protocol === 'completions') return { ...this.#reply, choices: [this.#choice] };
    const calls = [...this.#calls.values()].map(({ fields, called }) => ({ ...fields, function: called }));
    const content = this.#message.content || (calls.length > 0 ? null : '');
    const message = { role: 'assistant', ...this.#message, content, tool_calls: calls.length > 0 ? calls : undefined };
    return { ...this.#reply, object: 'chat.completion', choices: [{ ...this.#choice, message }] };
  }
}
