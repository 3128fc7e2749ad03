import { isLasting, makeLasting, Note } from '../common/note.ts';
import { type Conversation, emptyConversation, type Part, type Turn } from './conversation.ts';
import type { JsonObject } from './json/values.ts';

type Reader<T> = (into: Conversation, item: JsonObject, param: string) => T;

/**
 * Reads a remembered message only once, so that its parts last too. One that tells the conversation more than which
 * fields were dropped is read each time.
 */
export function readOnce<T extends Turn | Part[] | undefined>(read: Reader<T>): Reader<T> {
  const note = new Note<{ value: T; dropped: string[] } | false>();
  const readAlone = (item: JsonObject, param: string): { value: T; dropped: string[] } | false => {
    const alone = emptyConversation();
    const value = read(alone, item, param);
    if (!value || alone.barrier || alone.pointsElsewhere || alone.storedIds) return false;
    for (const part of Array.isArray(value) ? value : value.parts) makeLasting(part);
    return { value, dropped: [...alone.dropped] };
  };
  return (into, item, param) => {
    const known = isLasting(item) && (note.get(item) ?? note.set(item, readAlone(item, param)));
    if (!known) return read(into, item, param);
    for (const name of known.dropped) into.dropped.add(name);
    return known.value;
  };
}
