import { z } from 'zod';
import type { Fault, FieldPath } from './issue.ts';
import { didYouMean } from './suggest.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of fields',
  record: 'a map of names',
};

const TYPE_FIXES: Readonly<Record<string, string>> = {
  string: 'write one value, in quotes',
  number: 'write only digits and a decimal point, with no quotes, unit or currency sign',
  int: 'write only digits',
  boolean: 'write true or false, with no quotes',
  array: 'write a list such as [a, b], or start each item with a dash and a space',
};

const KEY_FIELD = /^(api[-_]?)?(key|token|secret)$/i;

function schemaAt(root: JsonSchema, path: FieldPath): JsonSchema {
  return path.reduce<JsonSchema>((schema, step) => {
    const next =
      typeof step === 'number' ? schema.items : (schema.properties?.[String(step)] ?? schema.additionalProperties);
    return typeof next === 'object' && !Array.isArray(next) ? next : {};
  }, root);
}

function unknownFieldFix(name: string, path: FieldPath, known: string[]): string {
  if (KEY_FIELD.test(name) && path[0] === 'providers')
    return "put a provider's key in keys/<provider>, not in this file";
  if (KEY_FIELD.test(name) && path[0] === 'clients') return 'give the SHA-256 of the key as key_sha256';
  if (name.includes(':')) return 'put a space after the colon';
  if (/^\d+$/.test(name)) return 'write numbers with a decimal point and no commas';
  return didYouMean(name, known, `move or remove it; the fields here are ${known.join(', ')}`);
}

function missing(path: FieldPath, { enum: values, description = '' }: JsonSchema): Fault {
  return { path, cause: 'missing', fix: values ? `add one of ${values.join(', ')}` : `add it. ${description}`.trim() };
}

function faultsOf(issue: z.core.$ZodIssue, root: JsonSchema): Fault[] {
  const { path } = issue;
  const fault = (cause: string, fix: string): Fault[] => [{ path, cause, fix }];
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = Object.keys(schemaAt(root, path).properties ?? {});
      return issue.keys.map((name) => ({
        path: [...path, name],
        cause: 'unknown field',
        fix: unknownFieldFix(name, path, known),
      }));
    }
    case 'invalid_type':
      if (issue.input === undefined) return [missing(path, schemaAt(root, path))];
      return fault(
        `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`,
        TYPE_FIXES[issue.expected] ?? 'write it as "name: value" pairs, with a space after each colon',
      );
    case 'invalid_value': {
      if (issue.input === undefined) return [missing(path, schemaAt(root, path))];
      const values = issue.values.map(String);
      const typed = typeof issue.input === 'string' ? issue.input : '';
      return fault(`must be one of ${values.join(', ')}`, didYouMean(typed, values, 'choose one of them'));
    }
    case 'too_small':
      return fault('too small', `give ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`);
    case 'too_big':
      return fault('too large', `give at most ${issue.maximum}`);
    case 'invalid_key':
      return fault('not a valid name', issue.issues[0]?.message ?? issue.message);
    default:
      return fault('not valid', issue.message);
  }
}

const jsonSchemas = new WeakMap<z.ZodType, JsonSchema>();

/** Puts zod's issues in an operator's words, quoting no value. They must come from a parse with `reportInput`. */
export function schemaFaults(schema: z.ZodType, issues: readonly z.core.$ZodIssue[]): Fault[] {
  const root = jsonSchemas.get(schema) ?? z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  jsonSchemas.set(schema, root);
  return issues.flatMap((issue) => faultsOf(issue, root));
}
