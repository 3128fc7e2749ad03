import { asCount, asObject, asObjects, asText, type JsonObject } from '../json/values.ts';
import { stringLength } from '../reply/frames.ts';
import type { Tally, Watcher } from '../reply/tally.ts';
import { typedEvent } from '../sse.ts';

const OUTPUT = /"(?:text|thinking|partial_json)": ?"/g;

/** Counts are cumulative: a later one replaces an earlier one. Only the first splits cache writes by lifetime. */
function notePrompt(usage: JsonObject, tally: Tally): void {
  const before = tally.prompt;
  const input = asCount(usage.input_tokens) ?? before?.input;
  if (input === undefined) return;
  const split = asObject(usage.cache_creation);
  const long = asCount(split.ephemeral_1h_input_tokens) ?? before?.cacheWriteLong ?? 0;
  const short = asCount(split.ephemeral_5m_input_tokens) ?? before?.cacheWrite ?? 0;
  const written = asCount(usage.cache_creation_input_tokens) ?? short + long;
  const cacheWriteLong = Math.min(long, written);
  const cacheRead = asCount(usage.cache_read_input_tokens) ?? before?.cacheRead ?? 0;
  tally.prompt = { input, cacheRead, cacheWrite: written - cacheWriteLong, cacheWriteLong };
}

function noteFinalUsage(usage: JsonObject, tally: Tally): void {
  notePrompt(usage, tally);
  tally.outputTokens = asCount(usage.output_tokens);
  tally.reasoningTokens = asCount(asObject(usage.output_tokens_details).thinking_tokens) ?? 0;
}

function noteOutput(holder: JsonObject, tally: Tally): void {
  tally.produced(Buffer.byteLength(asText(holder.text ?? holder.thinking ?? holder.partial_json ?? holder.name)));
}

export const messagesWatcher: Watcher = {
  skim: (frame) => (frame.startsWith('event: content_block_delta') ? stringLength(frame, OUTPUT) : -1),
  event(event, tally) {
    if (event.type === 'message_start') notePrompt(asObject(asObject(event.message).usage), tally);
    else if (event.type === 'content_block_start') noteOutput(asObject(event.content_block), tally);
    else if (event.type === 'content_block_delta') noteOutput(asObject(event.delta), tally);
    else if (event.type === 'message_stop') tally.closed = true;
    else if (event.type === 'message_delta') {
      noteFinalUsage(asObject(event.usage), tally);
      tally.finished ||= Boolean(asObject(event.delta).stop_reason);
    } else if (event.type === 'error' || event.error) tally.error = event.error ?? {};
  },
  whole(reply, tally) {
    if (reply.error) tally.error = reply.error;
    for (const block of asObjects(reply.content)) noteOutput(block, tally);
    noteFinalUsage(asObject(reply.usage), tally);
    tally.finished = Array.isArray(reply.content);
  },
  closing: typedEvent('message_stop'),
};
