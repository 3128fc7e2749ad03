import { isOwnId } from './ids.ts';
import { asObject, asObjects, asText, tryParse } from './json/values.ts';
import { speaks } from './obstacle.ts';
import { Framer, frameData } from './reply/frames.ts';
import type { ClientRequest, Dialect } from './types.ts';

const MAX_ID_LENGTH = 1024;
const OPENING_EVENTS = ['"response.created"', '"response.output_item.added"', '"message_start"'];

/** Whether an upstream that takes this request as it is may keep the answer, for a later request to name. */
export function mayBeStored({ facts, json }: ClientRequest): boolean {
  return facts.protocol === 'responses' ? json.store !== false : facts.protocol === 'messages' && Boolean(json.thread);
}

function idHolders(stream: boolean, bytes: Buffer): unknown[] {
  if (!stream) {
    const reply = asObject(tryParse(bytes.toString()));
    return [reply, ...asObjects(reply.output)];
  }
  const opens = (events: Buffer | string): boolean => OPENING_EVENTS.some((name) => events.includes(name));
  return (opens(bytes) ? new Framer().push(bytes) : []).filter(opens).map((frame) => {
    const event = asObject(tryParse(frameData(frame)));
    return event.response ?? event.item ?? event.message;
  });
}

/** The upstream's ids for an answer and its items, from the whole answer or from some of its events. */
export function storedIds({ facts }: ClientRequest, dialect: Dialect, bytes: Buffer): string[] {
  if (!speaks(dialect, facts.protocol)) return [];
  const ids = idHolders(facts.stream, bytes).map((holder) => asText(asObject(holder).id));
  return ids.filter((id) => id !== '' && id.length <= MAX_ID_LENGTH && !isOwnId(id));
}
