import { portable } from '../ids.ts';
import { type JsonObject, revise, withField } from '../json/values.ts';
import { withoutBilling } from '../messages/repair.ts';
import { isReasoningModel, takesReasoningBack } from '../models.ts';
import { choseModel, without, withoutSampling } from '../outgoing.ts';
import type { Target } from '../types.ts';

export const MAX_ID_LENGTH = 40;
const LOCAL_SETTINGS = [
  'top_k',
  'min_p',
  'repeat_penalty',
  'repetition_penalty',
  'cache_prompt',
  'chat_template_kwargs',
];

function withShortId(holder: JsonObject, key: string): JsonObject {
  const id = holder[key];
  return typeof id === 'string' && id.length > MAX_ID_LENGTH
    ? { ...holder, [key]: portable(id, MAX_ID_LENGTH) }
    : holder;
}

/** The fields of an earlier answer that this upstream would refuse. */
function refusedReasoning(json: JsonObject, target: Target): readonly string[] {
  const { dialect, model } = target;
  const signed = model.includes('claude') ? [] : ['thinking_blocks'];
  if (dialect.kind === 'openai') return [...signed, 'reasoning_content', 'reasoning', 'reasoning_details'];
  return choseModel(json, target) || takesReasoningBack(target) ? signed : [...signed, 'reasoning_content'];
}

function forOpenAi(message: JsonObject): JsonObject {
  const calls = revise(message.tool_calls, (call) => withShortId(call, 'id'));
  const kept = Array.isArray(calls) && calls.length === 0 ? undefined : calls;
  return withField(withShortId(message, 'tool_call_id'), 'tool_calls', kept);
}

/** Mends what other backends leave in a history, and what a model that the client did not choose would refuse. */
export function repairChatRequest(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  const { kind } = target.dialect;
  const refused = refusedReasoning(json, target);
  const messages = revise(json.messages, (message) => {
    if (message.role === 'system') return withField(message, 'content', withoutBilling(message.content));
    let plain = message;
    for (const name in message) if (refused.includes(name)) plain = without(plain, name, dropped);
    return kind === 'openai' ? forOpenAi(plain) : plain;
  });
  const repaired = fitSampling(withField(json, 'messages', messages), target, dropped);
  // OpenRouter would fall back to these models by itself, at prices that no budget has held.
  return kind === 'compatible' ? without(repaired, 'models', dropped) : repaired;
}

/** OpenAI refuses the settings of local servers, and its reasoning models refuse all sampling. */
export function fitSampling(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  const { dialect, model } = target;
  if (dialect.kind === 'local' || choseModel(json, target)) return json;
  const fitted = isReasoningModel(model) ? withoutSampling(json, dropped) : json;
  return dialect.kind === 'openai'
    ? LOCAL_SETTINGS.reduce((rest, name) => without(rest, name, dropped), fitted)
    : fitted;
}
