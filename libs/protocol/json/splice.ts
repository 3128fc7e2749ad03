import { members } from './scan.ts';

/** New top-level values as JSON text, by field. `undefined` removes the field. */
export type Edits = Map<string, string | undefined>;

/** A JSON object's text with some fields replaced, removed or appended, and every other character as it was. */
export function splice(text: string, edits: Edits): string {
  const fields = members(text);
  const pending = new Map(edits);
  const written: string[] = [];
  for (const { key, start, valueStart, end } of fields) {
    if (!pending.delete(key)) {
      written.push(text.slice(start, end));
      continue;
    }
    const value = edits.get(key);
    if (value === undefined) continue;
    const old = text.slice(valueStart, end);
    const before = text.slice(start, end - old.trimStart().length);
    written.push(before + value + old.slice(old.trimEnd().length));
  }
  for (const [key, value] of pending) {
    if (value !== undefined) written.push(`${JSON.stringify(key)}:${value}`);
  }
  const open = text.indexOf('{') + 1;
  return text.slice(0, open) + written.join(',') + text.slice(fields.at(-1)?.end ?? open);
}
