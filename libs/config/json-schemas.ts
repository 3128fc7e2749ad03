import { z } from 'zod';
import { catalogModelSchema } from './schemas/catalog.ts';
import { clientsFileSchema } from './schemas/clients.ts';
import { exampleSchema } from './schemas/examples.ts';
import { hardwareFileSchema } from './schemas/hardware.ts';
import { modelSettingsFileSchema } from './schemas/model-settings.ts';
import { modelsFileSchema } from './schemas/models.ts';
import { profilesFileSchema } from './schemas/profiles.ts';
import { providersFileSchema } from './schemas/providers.ts';
import { routerFileSchema } from './schemas/router.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const indexSchema = z.record(z.string(), z.object({ models: z.record(z.string(), catalogModelSchema).nullish() }));
const catalogFileSchema = z.union([z.object({ providers: indexSchema.nullable() }), indexSchema]);

function generate(title: string, schema: z.ZodType, adjust?: (node: JsonSchema) => void): JsonSchema {
  const override = ({ jsonSchema }: { jsonSchema: JsonSchema }): void => adjust?.(jsonSchema);
  return { title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7', override }) };
}

function allowComments(node: JsonSchema): void {
  if (node.additionalProperties === false) node.patternProperties = { '^(_|\\$schema$)': {} };
}

/** An overlay may leave out anything, except inside a list: lists are not merged item by item. */
function partial(node: JsonSchema): JsonSchema {
  const { required: _required, default: _default, properties, additionalProperties, ...rest } = node;
  const loosen = <T>(inner: T): T => (typeof inner === 'object' ? (partial(inner as JsonSchema) as T) : inner);
  const fields = properties && Object.entries(properties).map(([name, inner]) => [name, loosen(inner)]);
  return {
    ...rest,
    properties: fields && Object.fromEntries(fields),
    additionalProperties: loosen(additionalProperties),
  };
}

/** What config/schemas holds, by the name before `.schema.json`. */
export function jsonSchemas(): Record<string, JsonSchema> {
  return {
    catalog: generate('catalog.json', catalogFileSchema),
    clients: generate('clients.yaml', clientsFileSchema),
    examples: generate('One line of examples.jsonl', exampleSchema),
    hardware: generate('hardware.yaml', hardwareFileSchema),
    'model-settings': generate('models.yaml', modelSettingsFileSchema),
    models: generate('models.json', modelsFileSchema),
    profiles: generate('profiles.yaml', profilesFileSchema),
    providers: generate('providers.yaml', providersFileSchema),
    router: generate('router.json', routerFileSchema, allowComments),
    'router.local': partial(generate('router.local.json', routerFileSchema, allowComments)),
  };
}
