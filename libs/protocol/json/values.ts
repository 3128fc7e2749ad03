export type JsonObject = Readonly<Record<string, unknown>>;

const NO_FIELDS: JsonObject = Object.freeze({});

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isSet(value: unknown): boolean {
  return value !== undefined && value !== null;
}

// Upstreams' replies are read with these: a field that is absent, null or of a surprising type counts as empty.

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

export function asObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asCount(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;
}

/** The value of a JSON text, or undefined if it is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Maps the objects of an array, leaving out those that become undefined. If none changes, returns `list` itself. */
export function revise(list: unknown, change: (item: JsonObject, index: number) => JsonObject | undefined): unknown {
  if (!Array.isArray(list)) return list;
  const revised = list.map((item, index) => (isObject(item) ? change(item, index) : item));
  return revised.every((item, index) => item === list[index]) ? list : revised.filter((item) => item !== undefined);
}

/** `object` with one field set, or removed by undefined. If that changes nothing, returns `object` itself. */
export function withField(object: JsonObject, key: string, value: unknown): JsonObject {
  return object[key] === value ? object : { ...object, [key]: value };
}
