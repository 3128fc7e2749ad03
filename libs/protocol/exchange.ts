import { chatWatcher, isUsageChunk } from './chat/watch.ts';
import { bodyText } from './json/body.ts';
import { splice } from './json/splice.ts';
import { asObject } from './json/values.ts';
import { passThroughEdits } from './pass-through.ts';
import { plainWatcher } from './plain/watch.ts';
import { ErrorReader, WholeReader } from './reply/body-readers.ts';
import { StreamReader } from './reply/stream-reader.ts';
import { Tally } from './reply/tally.ts';
import type { ClientRequest, Exchange, Target } from './types.ts';

/** Prepares one call to an upstream. */
export function openExchange(request: ClientRequest, target: Target): Exchange {
  const { facts, json } = request;
  const sides = { client: facts.protocol, upstream: facts.protocol };
  const watcher = facts.choices === 0 ? plainWatcher : chatWatcher;
  const edits = passThroughEdits(request, target, facts.stream);
  return {
    path: request.path.replace(/^\/v1/, ''),
    headers: { 'content-type': 'application/json' },
    body: Buffer.from(splice(bodyText(request.body), edits)),
    dropped: [],
    read(status, headers) {
      if (status >= 300) return new ErrorReader(sides, status, headers);
      const tally = new Tally(facts);
      const hide = asObject(json.stream_options).include_usage ? undefined : isUsageChunk;
      if (facts.stream) return new StreamReader({ sides, watcher, tally, hide });
      const contentType = String(headers['content-type'] ?? 'application/json');
      return new WholeReader({ sides, watcher, tally, contentType, convert: () => undefined });
    },
  };
}
