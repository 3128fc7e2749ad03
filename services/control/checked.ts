import { z } from 'zod';
import { refuse } from '../../libs/common/refuse.ts';
import { toIssue } from '../../libs/config/issue.ts';
import { schemaFaults } from '../../libs/config/schema-faults.ts';

const MAX_SHOWN = 10;

/** As in Sibyl: what cannot be decoded is 400, and a value that fails a check is 422. */
function isUndecodable(issue: z.core.$ZodIssue): boolean {
  return issue.code === 'unrecognized_keys' || (issue.code === 'invalid_type' && issue.input !== undefined);
}

/** A part of a request, as its schema gives it. A refusal names the field and never quotes the value. */
export function checked<T>(schema: z.ZodType<T> | undefined, input: unknown): T {
  if (!schema) return undefined as T;
  const { data, error } = schema.safeParse(input, { reportInput: true });
  if (!error) return data;
  const faults = schemaFaults(schema, error.issues.slice(0, MAX_SHOWN)).slice(0, MAX_SHOWN);
  const lines = faults.map((fault) => `${toIssue('', undefined, fault).field ?? 'body'}: ${fault.cause}; ${fault.fix}`);
  return refuse(error.issues.some(isUndecodable) ? 400 : 422, lines.join('\n'));
}

/** Knows only the names of a schema's fields. Their values are checked once they are merged. */
export function patchOf({ shape }: z.ZodObject): z.ZodType<Record<string, unknown>> {
  return z.strictObject(Object.fromEntries(Object.keys(shape).map((name) => [name, z.unknown().optional()])));
}
