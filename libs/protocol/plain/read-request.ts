import { type Conversation, emptyConversation, type Part } from '../conversation.ts';
import * as field from '../fields.ts';
import { asText, type JsonObject } from '../json/values.ts';

// Endpoints without a conversation: completions, embeddings and the rest. They are never translated.

/** The prompts of a field that holds a text, a list of token ids, or a list of either. */
function prompts(value: unknown, param: string): readonly unknown[] {
  if (typeof value === 'string') return [value];
  if (!Array.isArray(value) || value.length === 0) field.invalid(param, 'a string or an array that is not empty');
  return value.every((item) => typeof item === 'number') ? [value] : value;
}

function asking(items: readonly unknown[]): Conversation {
  const parts = items.map((item): Part => ({ type: 'text', text: asText(item) }));
  return { ...emptyConversation(), turns: [{ role: 'user', parts }], choices: 0 };
}

export function readCompletionsRequest(json: JsonObject): Conversation {
  const items = prompts(json.prompt, 'prompt');
  const perPrompt = Math.max(field.choiceCount(json.n, 'n'), field.choiceCount(json.best_of, 'best_of'));
  return {
    ...asking(items),
    choices: items.length * perPrompt,
    maxOutputTokens: field.allowance(json.max_tokens, 'max_tokens'),
  };
}

export function readEmbeddingsRequest(json: JsonObject): Conversation {
  return asking(prompts(json.input, 'input'));
}

export function readOtherRequest(json: JsonObject): Conversation {
  return asking([json.query ?? json.input ?? json.prompt]);
}
