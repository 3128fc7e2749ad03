import { notePrompt } from '../chat/watch.ts';
import { asObject, type JsonObject } from '../json/values.ts';
import type { Tally, Watcher } from '../reply/tally.ts';

function note(reply: JsonObject, tally: Tally): void {
  const usage = asObject(reply.usage);
  notePrompt(tally, usage.prompt_tokens ?? usage.total_tokens, {});
  if (reply.error) tally.error = reply.error;
  else tally.started = true;
  tally.finished = tally.facts.protocol !== 'embeddings' || Array.isArray(reply.data);
}

/** Follows replies that have no generated text and no finish of their own, such as embeddings. */
export const plainWatcher: Watcher = { skim: () => -1, event: note, whole: note, closing: '' };
