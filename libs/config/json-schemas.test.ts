import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../common/package-path.ts';
import { jsonSchemas } from './json-schemas.ts';

const schemas = jsonSchemas();

test.each(Object.keys(schemas))('%s.schema.json is current; vitest run -u rewrites it', async (name) => {
  const path = packagePath('config', 'schemas', `${name}.schema.json`);
  await expect(`${JSON.stringify(schemas[name], null, 2)}\n`).toMatchFileSnapshot(path);
});

test.each([
  ['catalog', 'catalog.json'],
  ['clients', 'clients.yaml'],
  ['hardware', 'hardware.yaml'],
  ['model-settings', 'models.yaml'],
  ['models', 'models.json'],
  ['profiles', 'profiles.yaml'],
  ['providers', 'providers.yaml'],
  ['router', 'router.json'],
  ['router.local', 'router.local.json.example'],
])('an editor accepts the example of %s', (name, file) => {
  const validate = new Ajv({ strict: false, logger: false }).compile(schemas[name]!);
  validate(parse(readFileSync(packagePath('config', file), 'utf8')));
  expect(validate.errors).toBeNull();
  expect(validate('text')).toBe(false);
});
