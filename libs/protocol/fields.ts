import { badRequest } from '../common/gateway-error.ts';
import { asCount, isObject, isSet, type JsonObject } from './json/values.ts';

// Checks on the fields of a client's request. `null` counts as absent, as it does upstream.

export function invalid(param: string, expected: string): never {
  badRequest('invalid_request', `\`${param}\` must be ${expected}.`, param);
}

export function text(value: unknown, param: string): string {
  return typeof value === 'string' ? value : invalid(param, 'a string');
}

export function object(value: unknown, param: string): JsonObject {
  return isObject(value) ? value : invalid(param, 'an object');
}

export function list(value: unknown, param: string): readonly unknown[] {
  return Array.isArray(value) ? value : invalid(param, 'an array');
}

export function flag(value: unknown, param: string): boolean {
  return typeof value === 'boolean' ? value : invalid(param, 'true or false');
}

export function number(value: unknown, param: string): number {
  return typeof value === 'number' ? value : invalid(param, 'a number');
}

export function count(value: unknown, param: string): number {
  return asCount(value) ?? invalid(param, 'a whole number, 0 or more');
}

export function choiceCount(value: unknown, param: string): number {
  const choices = asCount(value ?? 1) ?? 0;
  return choices >= 1 && choices <= 128 ? choices : invalid(param, 'a whole number from 1 to 128');
}

/** llama.cpp's clients write -1 for no limit. */
export function allowance(value: unknown, param: string): number | undefined {
  return value === -1 ? undefined : optional(count, value, param);
}

export function texts(value: unknown, param: string): string[] {
  if (typeof value === 'string') return [value];
  return list(value, param).map((item, index) => text(item, `${param}[${index}]`));
}

export function optional<T>(check: (value: unknown, param: string) => T, value: unknown, param: string): T | undefined {
  return isSet(value) ? check(value, param) : undefined;
}

/** Reads each object of an array, which may be absent. */
export function each<T>(value: unknown, param: string, read: (item: JsonObject, param: string) => T): T[] {
  if (!isSet(value)) return [];
  return list(value, param).map((item, index) => {
    const itemParam = `${param}[${index}]`;
    return read(object(item, itemParam), itemParam);
  });
}

export function messageList(value: unknown): readonly unknown[] {
  return Array.isArray(value) && value.length > 0 ? value : invalid('messages', 'an array of at least one message');
}

/** A client's name for a field or a type, if it is fit for a header, an error or a log. */
export function safeName(name: unknown): string {
  return typeof name === 'string' && /^[a-z][a-z0-9_]{0,39}$/.test(name) ? name : 'unknown';
}
