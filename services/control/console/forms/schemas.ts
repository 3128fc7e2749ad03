import clients from '../../../../config/schemas/clients.schema.json' with { type: 'json' };
import hardware from '../../../../config/schemas/hardware.schema.json' with { type: 'json' };
import models from '../../../../config/schemas/model-settings.schema.json' with { type: 'json' };
import profiles from '../../../../config/schemas/profiles.schema.json' with { type: 'json' };
import providers from '../../../../config/schemas/providers.schema.json' with { type: 'json' };

/** The part of JSON Schema that decides what a field looks like. */
export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  items?: Schema;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

const provider = providers.properties.providers.additionalProperties;
const profile = profiles.properties.profiles.additionalProperties;

/** Forms take their choices, defaults and help from the schemas that the server checks against. */
export const SCHEMAS = {
  budget: clients.properties.budget,
  client: clients.properties.clients.items,
  provider,
  price: provider.properties.prices.additionalProperties,
  profile,
  rule: profile.properties.rules.items,
  model: models.additionalProperties,
  hardware,
} satisfies Record<string, Schema>;
