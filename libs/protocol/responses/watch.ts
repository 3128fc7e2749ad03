import { notePrompt } from '../chat/watch.ts';
import { asCount, asObject, asObjects, asText, type JsonObject } from '../json/values.ts';
import { stringLength } from '../reply/frames.ts';
import type { Tally, Watcher } from '../reply/tally.ts';

const DELTA_EVENT = /^event: response\.[a-z_]+\.delta\r?\n/;
const OUTPUT = /"delta": ?"/g;

function noteEnd(response: JsonObject, tally: Tally): void {
  const usage = asObject(response.usage);
  notePrompt(tally, usage.input_tokens, asObject(usage.input_tokens_details));
  tally.closed = true;
  tally.outputTokens = asCount(usage.output_tokens);
  if (response.error || response.status === 'failed') tally.error = response.error ?? {};
  else tally.finished = true;
}

export const responsesWatcher: Watcher = {
  skim: (frame) => (DELTA_EVENT.test(frame) ? stringLength(frame, OUTPUT) : -1),
  event(event, tally) {
    const type = asText(event.type);
    if (type === 'error' || event.error) tally.error = event.error ?? { code: event.code, message: event.message };
    else if (/^response\.(completed|incomplete|failed)$/.test(type)) noteEnd(asObject(event.response), tally);
    else if (type.endsWith('.delta')) tally.produced(Buffer.byteLength(asText(event.delta)));
    else if (type === 'response.output_item.done') tally.started = true;
  },
  whole(reply, tally) {
    for (const item of asObjects(reply.output)) {
      for (const part of [item, ...asObjects(item.content)]) {
        tally.produced(Buffer.byteLength(asText(part.text ?? part.arguments)));
      }
    }
    if (Array.isArray(reply.output) || reply.error) noteEnd(reply, tally);
  },
  closing: '',
};
