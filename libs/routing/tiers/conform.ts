import type { Fault, FieldPath } from '../../config/issue.ts';
import { own } from '../../config/own.ts';
import { didYouMean } from '../../config/suggest.ts';
import { isObject } from '../../protocol/json/values.ts';

/** The part of JSON Schema that router.schema.json uses. */
export interface Shape {
  type?: string;
  enum?: string[];
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  default?: unknown;
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  propertyNames?: Shape;
  additionalProperties?: Shape | boolean;
}

const TYPES: Readonly<Record<string, [holds: (value: unknown) => boolean, noun: string, fix: string]>> = {
  string: [(value) => typeof value === 'string', 'text', 'write it in double quotes'],
  number: [Number.isFinite, 'a number', 'write digits, with no quotes or unit'],
  integer: [Number.isInteger, 'a whole number', 'write only digits'],
  boolean: [(value) => typeof value === 'boolean', 'true or false', 'write it with no quotes'],
  array: [Array.isArray, 'a list', 'put it in [ ]'],
  object: [isObject, 'a map of fields', 'put "name": value pairs in { }'],
};

function objection(value: unknown, shape: Shape): [cause: string, fix: string] | undefined {
  const [holds, noun, fix = ''] = own(TYPES, shape.type ?? '') ?? [];
  if (holds && !holds(value)) return [`must be ${noun}`, fix];
  if (typeof value === 'number') {
    if (value < (shape.minimum ?? -Infinity)) return ['too small', `give at least ${shape.minimum}`];
    if (value > (shape.maximum ?? Infinity)) return ['too large', `give at most ${shape.maximum}`];
  }
  if (typeof value !== 'string') return undefined;
  if (shape.enum?.includes(value) === false) {
    return [`must be one of ${shape.enum.join(', ')}`, didYouMean(value, shape.enum, 'choose one of them')];
  }
  if (value.length < (shape.minLength ?? 0)) return ['empty', 'write some text here'];
  if (value.length > (shape.maxLength ?? Infinity)) return ['too long', `keep it to ${shape.maxLength} characters`];
  if (shape.pattern && !new RegExp(shape.pattern).test(value)) return ['not a valid name', 'write one short word'];
  return undefined;
}

function conformFields(record: Record<string, unknown>, shape: Shape, faults: Fault[], path: FieldPath): object {
  const { properties = {}, additionalProperties: other, propertyNames } = shape;
  const fields = new Map<string, unknown>();
  for (const [name, inner] of Object.entries(properties)) if ('default' in inner) fields.set(name, inner.default);
  for (const [name, value] of Object.entries(record)) {
    if (value !== undefined && !name.startsWith('_') && name !== '$schema') fields.set(name, value);
  }
  for (const name of shape.required ?? []) {
    if (!fields.has(name)) faults.push({ path: [...path, name], cause: 'missing', fix: 'add it' });
  }
  for (const [name, value] of fields) {
    const inner = own(properties, name) ?? other;
    if (propertyNames) conform(name, propertyNames, faults, [...path, name]);
    if (typeof inner === 'object') fields.set(name, conform(value, inner, faults, [...path, name]));
    else {
      const known = Object.keys(properties);
      const fix = didYouMean(name, known, `remove it; the fields here are ${known.join(', ')}`);
      faults.push({ path: [...path, name], cause: 'unknown field', fix });
    }
  }
  return Object.fromEntries(fields);
}

/** A copy of `value` with its defaults filled in and its comments left out. It fits `shape` if no fault was added. */
export function conform(value: unknown, shape: Shape, faults: Fault[], path: FieldPath = []): unknown {
  const [cause, fix = ''] = objection(value, shape) ?? [];
  if (cause) faults.push({ path, cause, fix });
  else if (isObject(value)) return conformFields(value, shape, faults, path);
  else if (Array.isArray(value))
    return value.map((item, at) => conform(item, shape.items ?? {}, faults, [...path, at]));
  return value;
}
