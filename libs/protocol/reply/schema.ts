import { createContext, Script } from 'node:vm';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../json/values.ts';

const CHECK_TIMEOUT_MS = 250;
const MAX_SCHEMA_LENGTH = 100_000;

type Validate = (value: unknown) => unknown;

const acceptAll: Validate = () => true;
const validators = new LRUCache<string, Validate>({
  max: 200,
  maxSize: 2_000_000,
  sizeCalculation: (_validate, key) => key.length,
});

// A schema's patterns and references can take exponential time, and only a script's timeout interrupts running code.
const sandbox = createContext({ job: undefined });
const runJob = new Script('job()');

function withDeadline<T>(job: () => T): T {
  sandbox.job = job;
  try {
    return runJob.runInContext(sandbox, { timeout: CHECK_TIMEOUT_MS });
  } finally {
    sandbox.job = undefined;
  }
}

function compile(schema: JsonObject): Validate {
  const ajv = new Ajv2020({
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    logger: false,
    ownProperties: true,
    multipleOfPrecision: 9,
  });
  // With `$async`, a validator answers with a promise that rejects.
  return ajv.compile({ ...schema, $async: false });
}

/** Whether a value fits a client's JSON Schema. A schema that cannot be checked, or not quickly, accepts everything. */
export function fitsSchema(schema: JsonObject, value: unknown): boolean {
  const key = JSON.stringify(schema);
  if (key.length > MAX_SCHEMA_LENGTH) return true;
  try {
    const validate = validators.get(key) ?? withDeadline(() => compile(schema));
    validators.set(key, validate);
    return withDeadline(() => validate(value)) !== false;
  } catch {
    validators.set(key, acceptAll);
    return true;
  }
}
