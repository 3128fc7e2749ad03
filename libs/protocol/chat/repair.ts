import { portable } from '../ids.ts';
import { type JsonObject, revise, withField } from '../json/values.ts';
import { withoutBilling } from '../messages/repair.ts';
import { without } from '../outgoing.ts';
import type { Target } from '../types.ts';

export const MAX_ID_LENGTH = 40;

function withShortId(holder: JsonObject, key: string): JsonObject {
  const id = holder[key];
  return typeof id === 'string' && id.length > MAX_ID_LENGTH
    ? { ...holder, [key]: portable(id, MAX_ID_LENGTH) }
    : holder;
}

function repairMessage(message: JsonObject, { dialect, model }: Target, dropped: Set<string>): JsonObject {
  if (message.role === 'system') return withField(message, 'content', withoutBilling(message.content));
  const unsigned = model.includes('claude') ? message : without(message, 'thinking_blocks', dropped);
  if (dialect.kind !== 'openai') return unsigned;
  const calls = revise(message.tool_calls, (call) => withShortId(call, 'id'));
  const plain = without(withShortId(unsigned, 'tool_call_id'), 'reasoning_content', dropped);
  return withField(plain, 'tool_calls', Array.isArray(calls) && calls.length === 0 ? undefined : calls);
}

/** Mends what other backends leave in a history. */
export function repairChatRequest(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  const messages = revise(json.messages, (message) => repairMessage(message, target, dropped));
  const repaired = withField(json, 'messages', messages);
  // OpenRouter would fall back to these models by itself, at prices that no budget has held.
  return target.dialect.kind === 'compatible' ? without(repaired, 'models', dropped) : repaired;
}
