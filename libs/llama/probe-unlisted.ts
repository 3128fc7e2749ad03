import { createParser } from 'eventsource-parser';
import { readUnlisted } from './probe-replies.ts';
import type { ServedModel } from './server-facts.ts';

/** An authenticated GET whose body is read as it comes. It has a deadline, and closes when the reader stops. */
export type Open = (path: string) => Promise<AsyncIterable<Uint8Array>>;

/** The stream opens with llama-swap's log history, a few hundred kilobytes at most. */
const MAX_BYTES = 2 * 1024 * 1024;

/** llama-swap's unlisted models, which only its event stream names while they are not running. */
export async function fetchUnlisted(open: Open): Promise<ServedModel[] | undefined> {
  let models: ServedModel[] | undefined;
  let bytes = 0;
  const decoder = new TextDecoder();
  const parser = createParser({
    onEvent: ({ data }) => {
      models ??= readUnlisted(data);
    },
  });
  try {
    for await (const chunk of await open('/api/events')) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      bytes += chunk.length;
      if (models || bytes > MAX_BYTES) break;
    }
  } catch {
    // The listed models can be served without it.
  }
  return models;
}
