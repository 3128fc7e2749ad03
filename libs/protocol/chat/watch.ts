import { asCount, asObject, asObjects, asText, type JsonObject } from '../json/values.ts';
import { stringLength } from '../reply/frames.ts';
import type { Tally, Watcher } from '../reply/tally.ts';
import { DONE_EVENT } from '../sse.ts';
import type { ClientRequest } from '../types.ts';

// Quotes inside a JSON string are escaped, so the model's own text cannot imitate these keys.
const NOTABLE = /"(?:finish_reason"\s*:\s*"|usage"\s*:\s*\{|error")/;
const OUTPUT = /"(?:content|reasoning_content|reasoning|arguments|text)": ?"(?!")/g;

/** OpenAI's APIs count cached tokens inside the prompt's total. */
export function notePrompt(tally: Tally, total: unknown, details: JsonObject): void {
  const tokens = asCount(total);
  if (tokens === undefined) return;
  const cacheRead = Math.min(tokens, asCount(details.cached_tokens) ?? 0);
  const written = Math.min(tokens - cacheRead, asCount(details.cache_write_tokens) ?? 0);
  // A relay such as OpenRouter honours a chat request's markers, but does not split the writes by lifetime.
  const cacheWriteLong = tally.facts.protocol === 'chat' && tally.facts.longCache ? written : 0;
  tally.prompt = {
    input: tokens - cacheRead - written,
    cacheRead,
    cacheWrite: written - cacheWriteLong,
    cacheWriteLong,
  };
}

function noteUsage(usage: JsonObject, tally: Tally): void {
  // Some servers fill every chunk with zeros, and no prompt is empty.
  if (!usage.prompt_tokens && !usage.completion_tokens) return;
  // DeepSeek has its own name for cached tokens.
  const details = { cached_tokens: usage.prompt_cache_hit_tokens, ...asObject(usage.prompt_tokens_details) };
  notePrompt(tally, usage.prompt_tokens, details);
  tally.reasoningTokens = asCount(asObject(usage.completion_tokens_details).reasoning_tokens) ?? 0;
  const output = asCount(usage.completion_tokens);
  // Gemini and xAI leave reasoning out of `completion_tokens`, but bill it and count it in the total.
  const beyondPrompt = (asCount(usage.total_tokens) ?? 0) - (asCount(usage.prompt_tokens) ?? Number.POSITIVE_INFINITY);
  if (output !== undefined && tally.finishedChoices > 0) tally.outputTokens = Math.max(output, beyondPrompt);
}

/** Mistral gives some models' content as a list of parts. */
export function contentText(content: unknown): string {
  if (!Array.isArray(content)) return asText(content);
  return asObjects(content).reduce((text, part) => text + asText(part.text), '');
}

export function reasoningText(message: JsonObject): string {
  return asText(message.reasoning_content) || asText(message.reasoning);
}

function noteChoice(choice: JsonObject, tally: Tally): void {
  const message = asObject(choice.delta ?? choice.message);
  let output = asText(choice.text) + contentText(message.content) + reasoningText(message) + asText(message.refusal);
  for (const call of asObjects(message.tool_calls)) {
    const called = asObject(call.function ?? call.custom);
    output += asText(called.name) + asText(called.arguments ?? called.input);
  }
  tally.produced(Buffer.byteLength(output));
  tally.started ||= Boolean(message.audio ?? message.function_call);
  if (choice.finish_reason === 'error') tally.error = choice.error ?? 'The model stopped with an error.';
  else if (choice.finish_reason || choice.message) tally.finishedChoices++;
}

function note(reply: JsonObject, tally: Tally): void {
  for (const choice of asObjects(reply.choices)) noteChoice(choice, tally);
  if (reply.error) tally.error = reply.error;
  if (reply.usage) noteUsage(asObject(reply.usage), tally);
  tally.finished = tally.finishedChoices >= Math.max(1, tally.facts.choices);
}

/** Follows Chat Completions and legacy Completions. */
export const chatWatcher: Watcher = {
  skim: (frame) => (NOTABLE.test(frame) ? -1 : stringLength(frame, OUTPUT)),
  event: note,
  whole(reply, tally) {
    tally.finishedChoices = asObjects(reply.choices).filter((choice) => typeof choice.text === 'string').length;
    note(reply, tally);
    tally.finished = tally.finishedChoices > 0;
  },
  closing: DONE_EVENT,
};

/** The extra chunk that `stream_options.include_usage` asks for. */
export function isUsageChunk(chunk: JsonObject): boolean {
  return Boolean(chunk.usage) && asObjects(chunk.choices).length === 0;
}

export function wantsUsageChunk({ json }: ClientRequest): boolean {
  return asObject(json.stream_options).include_usage === true;
}
