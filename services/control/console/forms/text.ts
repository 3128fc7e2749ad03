import type { Schema } from './schemas.ts';

export function toText(value: unknown, words = false): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return Array.isArray(value) ? value.join(words ? ' ' : ', ') : String(value ?? '');
}

/** An empty text unsets a field. One that is not what the schema wants stays text, for the server to refuse. */
export function fromText(typed: string, schema: Schema, words = false): unknown {
  const text = typed.trim();
  if (text === '') return undefined;
  if (schema.type === 'boolean') return text === 'yes';
  if (schema.items) {
    const items = text.split(words ? /\s+/ : /[\s,]+/).filter(Boolean);
    return items.map((item) => fromText(item, schema.items ?? {}));
  }
  return schema.type !== 'string' && Number.isFinite(Number(text)) ? Number(text) : text;
}
