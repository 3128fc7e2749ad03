import { type Call, joinTurns, type Media, type Part, type Reasoning, type Tool, type Turn } from '../conversation.ts';
import { CallIds, portable } from '../ids.ts';
import { RawJson } from '../json/source.ts';
import { isObject, type JsonObject, tryParse, withField } from '../json/values.ts';
import { isEarlyClaude, takesEffort } from '../models.ts';
import { carry, MAX_TOOL_NAME_LENGTH, NO_ARGUMENTS, type Outgoing } from '../outgoing.ts';
import { MAX_ID_LENGTH } from './repair.ts';

/** Anthropic requires an allowance, and ends a long unstreamed call. */
const DEFAULT_MAX_TOKENS = { whole: 16_000, streamed: 64_000 };
const MAX_CACHE_MARKERS = 4;

/** Anthropic's block for reasoning. Without a signature it is fit for a client, but not for Anthropic. */
export function thinkingBlock({ text, signature, redacted }: Omit<Reasoning, 'type'>): JsonObject {
  return redacted
    ? { type: 'redacted_thinking', data: redacted }
    : { type: 'thinking', thinking: text, signature: signature ?? '' };
}

/** A call's arguments as they were written, if they are a JSON object. */
export function rawInput(text: string): RawJson | undefined {
  return isObject(tryParse(text)) ? new RawJson(text) : undefined;
}

function mediaBlock(out: Outgoing, { type, source, cache, detail, filename }: Media): JsonObject {
  if (detail && detail !== 'auto') out.dropped.add('detail');
  return {
    type: type === 'file' ? 'document' : 'image',
    source:
      'url' in source
        ? { type: 'url', url: source.url }
        : { type: 'base64', media_type: source.mediaType, data: source.base64 },
    title: filename,
    cache_control: cache,
  };
}

function callBlock(out: Outgoing, ids: CallIds, { id, name, input, cache }: Call): JsonObject {
  const parsed = typeof input === 'string' ? rawInput(input.trim() || '{}') : input;
  if (!parsed) out.dropped.add('tool_calls.arguments');
  return {
    type: 'tool_use',
    id: ids.call(id),
    name: portable(name, MAX_TOOL_NAME_LENGTH),
    input: parsed ?? {},
    cache_control: cache,
  };
}

function block(out: Outgoing, ids: CallIds, part: Part): JsonObject {
  switch (part.type) {
    case 'text':
      return { type: 'text', text: part.text, cache_control: part.cache };
    case 'reasoning':
      return thinkingBlock(part);
    case 'call':
      return callBlock(out, ids, part);
    case 'result': {
      const content = acceptable(out, part.content).map((inner) => block(out, ids, inner));
      return {
        type: 'tool_result',
        tool_use_id: ids.result(part.id),
        content: content.length > 0 ? content : undefined,
        cache_control: part.cache,
      };
    }
    case 'foreign':
      return part.value;
    default:
      return mediaBlock(out, part);
  }
}

/** Anthropic refuses blank text, and thinking that it did not sign. */
function acceptable(out: Outgoing, parts: readonly Part[]): Part[] {
  return parts.filter((part) => {
    if (part.type === 'text') return part.text.trim() !== '';
    if (part.type !== 'reasoning' || part.signature || part.redacted) return true;
    out.dropped.add('reasoning_content');
    return false;
  });
}

/**
 * Splits off the system prompt. A later system message stays where it is, so that the cached prefix holds, but moves
 * behind the user's turn so as not to come between a call and its result. Early models take none, and get it up front.
 */
function arrange(out: Outgoing): { system: Part[]; turns: Turn[] } {
  const hoisted: Turn[] = [];
  const turns: Turn[] = [];
  let waiting: Turn[] = [];
  for (const turn of joinTurns(out.conversation.turns.map((t) => ({ ...t, parts: acceptable(out, t.parts) })))) {
    if (turn.role === 'system') {
      (turns.length === 0 || isEarlyClaude(out.target.model) ? hoisted : waiting).push(turn);
      continue;
    }
    if (turn.role === 'assistant' && turns.at(-1)?.role === 'user') {
      for (const instruction of waiting) turns.push(instruction);
      waiting = [];
    }
    turns.push(turn);
  }
  const system = hoisted.flatMap((turn) => turn.parts);
  if (turns.length === 0) return { system: [], turns: [{ role: 'user', parts: system }] };
  return { system, turns: joinTurns([...turns, ...waiting]) };
}

function toolDefinition({ name, description, schema, strict, cache }: Tool): JsonObject {
  return {
    name: portable(name, MAX_TOOL_NAME_LENGTH),
    description,
    input_schema: schema ? withField(schema, 'type', 'object') : NO_ARGUMENTS,
    strict,
    cache_control: cache,
  };
}

function toolChoice({ conversation: { toolChoice: choice, parallelCalls } }: Outgoing): JsonObject | undefined {
  if (choice === 'none') return { type: 'none' };
  const serial = parallelCalls === false ? { disable_parallel_tool_use: true } : undefined;
  if (typeof choice === 'object') return { type: 'tool', name: portable(choice.name, MAX_TOOL_NAME_LENGTH), ...serial };
  return (choice ?? serial) && { type: choice === 'required' ? 'any' : 'auto', ...serial };
}

function outputConfig(out: Outgoing): JsonObject | undefined {
  const { format, effort: asked } = out.conversation;
  const nearest = asked === 'none' || asked === 'minimal' ? 'low' : asked;
  const effort = carry(out, 'reasoning_effort', nearest, takesEffort(out.target.model));
  if (typeof format !== 'object') return effort ? { effort } : undefined;
  if (format.description) out.dropped.add('json_schema.description');
  return { effort, format: { type: 'json_schema', schema: format.schema } };
}

function sampling(out: Outgoing): JsonObject {
  const { temperature, topP, topK } = out.conversation;
  const taken = isEarlyClaude(out.target.model);
  return {
    temperature: carry(out, 'temperature', temperature, taken && (temperature ?? 0) <= 1),
    // Claude takes one of the two.
    top_p: carry(out, 'top_p', topP, taken && temperature === undefined),
    top_k: carry(out, 'top_k', topK, taken),
  };
}

function markerHolders(value: unknown): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(markerHolders);
  return isObject(value) ? [...markerHolders(value.content), ...(value.cache_control ? [value] : [])] : [];
}

/** OpenAI takes any number of breakpoints. The last ones cover the longest prefixes, so they stay. */
function limitMarkers(out: Outgoing, inPromptOrder: unknown[]): void {
  for (const holder of markerHolders(inPromptOrder).slice(0, -MAX_CACHE_MARKERS)) {
    Object.assign(holder, { cache_control: undefined });
    out.dropped.add('cache_control');
  }
}

export function writeMessagesRequest(out: Outgoing): JsonObject {
  const { tools, stop, user, cache, cacheKey } = out.conversation;
  const { system, turns } = arrange(out);
  const ids = new CallIds(MAX_ID_LENGTH);
  const resultsFirst = (a: Part, b: Part): number => Number(b.type === 'result') - Number(a.type === 'result');
  if (cacheKey) out.dropped.add('prompt_cache_key');
  const body = {
    model: out.target.model,
    max_tokens: out.maxOutputTokens ?? DEFAULT_MAX_TOKENS[out.stream ? 'streamed' : 'whole'],
    stream: out.stream || undefined,
    system: system.length > 0 ? system.map((part) => block(out, ids, part)) : undefined,
    messages: turns.map(({ role, parts }) => ({
      role,
      content: parts.toSorted(resultsFirst).map((part) => block(out, ids, part)),
    })),
    ...(tools.length > 0 && { tools: tools.map(toolDefinition), tool_choice: toolChoice(out) }),
    output_config: outputConfig(out),
    stop_sequences: stop?.length ? stop : undefined,
    ...sampling(out),
    metadata: user ? { user_id: user } : undefined,
    cache_control: cache,
  };
  limitMarkers(out, [body.tools, body.system, body.messages, body]);
  return body;
}
