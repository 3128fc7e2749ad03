import { fitSampling } from '../chat/repair.ts';
import { isOwnId, portable } from '../ids.ts';
import { asText, type JsonObject, revise, withField } from '../json/values.ts';
import type { Target } from '../types.ts';
import { encryptedContent, readReasoningItem } from './reasoning.ts';

const MAX_ID_LENGTH = 64;

/** Codex sends items back without their ids. */
function isForeignReasoning(item: JsonObject): boolean {
  if (item.type !== 'reasoning') return false;
  return (
    isOwnId(item.id) || (!item.id && !item.encrypted_content) || Boolean(encryptedContent(readReasoningItem(item)))
  );
}

/** Mends the items of translated answers, which a provider would look for in its own store. */
export function repairResponsesRequest(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  const input = revise(json.input, (item) => {
    if (isForeignReasoning(item)) {
      dropped.add('input.reasoning');
      return undefined;
    }
    const unnamed = isOwnId(item.id) ? withField(item, 'id', undefined) : item;
    const callId = asText(item.call_id);
    return callId.length > MAX_ID_LENGTH ? { ...unnamed, call_id: portable(callId, MAX_ID_LENGTH) } : unnamed;
  });
  return fitSampling(withField(json, 'input', input), target, dropped);
}
