import { withoutBillingLine } from '../conversation.ts';
import { CallIds } from '../ids.ts';
import { asCount, asObject, asObjects, asText, isObject, type JsonObject, revise, withField } from '../json/values.ts';
import { isEarlyClaude, takesAdaptiveThinking, takesEffort } from '../models.ts';
import { choseModel, without, withoutSampling } from '../outgoing.ts';
import type { Target } from '../types.ts';

export const MAX_ID_LENGTH = 128;
const MIN_THINKING_BUDGET = 1024;

function repairBlock(block: JsonObject, ids: CallIds, dropped: Set<string>): JsonObject | undefined {
  switch (block.type) {
    case 'text':
      return asText(block.text).trim() === '' ? undefined : block;
    case 'thinking':
      if (block.signature) return block;
      dropped.add('messages.thinking');
      return undefined;
    case 'tool_use':
      return withField(block, 'id', ids.call(asText(block.id)));
    case 'tool_result': {
      const content = revise(block.content, (inner) => repairBlock(inner, ids, dropped));
      return withField(withField(block, 'tool_use_id', ids.result(asText(block.tool_use_id))), 'content', content);
    }
    default:
      return block;
  }
}

function repairMessages(messages: unknown, dropped: Set<string>): unknown {
  const ids = new CallIds(MAX_ID_LENGTH);
  return revise(messages, (message) => {
    const content = revise(message.content, (block) => repairBlock(block, ids, dropped));
    const empty = Array.isArray(content) ? content.length === 0 : asText(content).trim() === '';
    // An empty answer is replayed like any other. An empty question is the client's to hear about.
    if (empty) return message.role === 'assistant' ? undefined : message;
    return withField(message, 'content', content);
  });
}

/** With a thinking budget, Anthropic requires that an unfinished tool loop began with its own thinking. */
function loopBeganElsewhere(messages: readonly JsonObject[]): boolean {
  const has = (message: JsonObject, type: RegExp): boolean =>
    asObjects(message.content).some((block) => type.test(asText(block.type)));
  const asked = messages.findLastIndex((message) => message.role === 'user' && !has(message, /^tool_result$/));
  const opening = messages.slice(asked + 1).find((message) => message.role === 'assistant');
  return opening !== undefined && has(opening, /^tool_use$/) && !has(opening, /thinking$/);
}

function withoutThinking(json: JsonObject, dropped: Set<string>): JsonObject {
  dropped.add('thinking');
  // An edit that clears old thinking is refused when thinking is off.
  const management = asObject(json.context_management);
  const edits = revise(management.edits, (edit) => (asText(edit.type).startsWith('clear_thinking') ? undefined : edit));
  const kept = edits === management.edits ? json.context_management : { ...management, edits };
  return { ...json, thinking: undefined, context_management: kept };
}

function repairThinking(json: JsonObject, { maxOutputTokens: ceiling }: Target, dropped: Set<string>): JsonObject {
  const thinking = asObject(json.thinking);
  if (thinking.type !== 'enabled') return json;
  const cut = ceiling !== undefined && ceiling < Number(json.max_tokens);
  const overBudget = cut && (asCount(thinking.budget_tokens) ?? 0) >= ceiling;
  if (!loopBeganElsewhere(asObjects(json.messages))) {
    if (!overBudget) return json;
    const budget = Math.max(MIN_THINKING_BUDGET, Math.floor(ceiling / 2));
    if (budget < ceiling) return { ...json, thinking: { ...thinking, budget_tokens: budget } };
  }
  return withoutThinking(json, dropped);
}

function fitToModel(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  const { model } = target;
  if (!model.startsWith('claude-') || choseModel(json, target)) return json;
  if (!isEarlyClaude(model)) return withoutSampling(json, dropped);
  const messages = revise(json.messages, (message) =>
    message.role === 'system' ? { ...message, role: 'user' } : message,
  );
  let fitted = withField(json, 'messages', messages);
  if (isObject(json.output_config) && !takesEffort(model)) {
    fitted = withField(fitted, 'output_config', without(json.output_config, 'effort', dropped));
  }
  const adaptive = asObject(json.thinking).type === 'adaptive';
  return adaptive && !takesAdaptiveThinking(model) ? withoutThinking(fitted, dropped) : fitted;
}

/** A system prompt, given as text or as text blocks, without Claude Code's billing line. */
export function withoutBilling(system: unknown): unknown {
  if (typeof system === 'string') return withoutBillingLine(system);
  return revise(system, (block) => {
    const text = withoutBillingLine(asText(block.text));
    if (text === asText(block.text)) return block;
    return text ? { ...block, text } : undefined;
  });
}

/** Mends what other backends leave in a history and Anthropic refuses. */
export function repairMessagesRequest(json: JsonObject, target: Target, dropped: Set<string>): JsonObject {
  if (target.dialect.kind !== 'anthropic') return withField(json, 'system', withoutBilling(json.system));
  const mended = withField(json, 'messages', repairMessages(json.messages, dropped));
  return repairThinking(fitToModel(mended, target, dropped), target, dropped);
}
