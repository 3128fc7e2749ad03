import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { requestText } from '../../../libs/common/request-text.ts';
import type { Config } from '../../../libs/config/config.ts';
import { own } from '../../../libs/config/own.ts';
import { readProviderKey } from '../../../libs/config/provider-keys.ts';
import { type Provider, providerSchema, providersFileSchema } from '../../../libs/config/schemas/providers.ts';
import { keySchema } from '../../../libs/config-writer/additions.ts';
import type { Draft } from '../../../libs/config-writer/draft.ts';
import { type Fields, mergePatch } from '../../../libs/config-writer/merge-patch.ts';
import { checked, patchOf } from '../checked.ts';
import type { Control } from '../control.ts';
import type { Call, SystemApi } from '../system-api.ts';

const EXECUTOR_WAIT = { times: 60, everyMs: 25 };

const params = z.object({ name: providersFileSchema.shape.providers.unwrap().keyType });
const query = z.strictObject({ verify: z.stringbool().default(true).describe('`false` stores a key untried.') });
const fields = providerSchema.in.shape;
const stateSchema = z.object({
  key_set: z.boolean().describe('There is a key, here or with some executor. Ignored in a request.'),
  paused: z.boolean().describe('Ignored in a request.'),
});
const body = z.strictObject({
  ...fields,
  ...stateSchema.partial().shape,
  api_key: z
    .union([z.literal(''), keySchema], 'give the key as text, or leave the field out')
    .optional()
    .describe('Without it, the stored key stays.'),
});
const patch = patchOf(body);

export const providerViewSchema = stateSchema.extend(fields);
export type ProviderView = Provider & z.output<typeof stateSchema>;

export async function providerView(
  name: string,
  provider: Provider,
  { fleet, settings }: Control,
): Promise<ProviderView> {
  const key = await readProviderKey(settings.configDir, name, provider, process.env).catch(() => undefined);
  return {
    ...provider,
    key_set: key !== undefined || fleet.link.presence.census.lanes.has(name),
    paused: fleet.link.config.required.paused?.provider.includes(name) ?? false,
  };
}

/** Listing models costs nothing. A provider with no such list gives no verdict, and the key is taken on trust. */
async function verifyKey({ type, base_url }: Provider, key: string): Promise<void> {
  const { status } = await (type === 'anthropic'
    ? requestText(`${base_url}/v1/models`, { headers: { 'x-api-key': key, 'anthropic-version': '2023-06-01' } })
    : requestText(`${base_url}/models`, { headers: { authorization: `Bearer ${key}` } }));
  if ([400, 401, 403].includes(status)) refuse(422, `The provider refuses the key (${status}), so nothing is changed.`);
  if (status >= 300 && ![404, 405, 429].includes(status))
    refuse(502, `The provider answered ${status}, so the key is unchecked.`);
}

/** `revise` gets a provider's entry, if it has one, and returns what is to stand in its place. */
function editProvider(draft: Draft, name: string, revise: (entry?: Fields) => Fields | undefined): Promise<void> {
  return draft.edit<{ providers?: Record<string, Fields> }>('providers.yaml', {}, (file) => ({
    ...file,
    providers: { ...file.providers, [name]: revise(own(file.providers, name)) } as Record<string, Fields>,
  }));
}

/** The parts of the configuration that have a route to the provider. */
function usersOf(name: string, { clients, providers, catalog, examples, models, ...routing }: Config): string[] {
  const parts = Object.entries({ ...routing, profiles: undefined });
  const profiles = Object.entries(routing.profiles).map(([id, profile]) => [`the profile ${id}`, profile] as const);
  return [...profiles, ...parts].filter(([, part]) => JSON.stringify(part)?.includes(`"${name}/`)).map(([id]) => id);
}

export function addProviderRoutes(api: SystemApi, control: Control): void {
  const { config, presence } = control.fleet.link;
  const one = { path: '/router/providers/:name', params };
  const missing = (name: string): never => refuse(404, `There is no provider ${name}.`);
  const taken = (name: string): never =>
    refuse(409, `There is already a provider ${name}. Change that one, or choose another name.`);
  const current = (name: string): Provider => own(config.required.providers, name) ?? missing(name);

  const store = async (
    { params: { name }, query: { verify }, sent, change }: Call<{ name: string }, { verify: boolean }, unknown>,
    revise: (entry: Fields | undefined, given: Fields) => Fields,
  ): Promise<ProviderView> => {
    const { api_key, key_set, paused, ...given } = sent;
    const key = checked(body.pick({ api_key: true }), { api_key }).api_key;
    const before = own(config.required.providers, name);
    const provider = checked(providerSchema, revise(before, given));
    if (key && verify) await verifyKey(provider, key);
    await change(`set the provider ${name}${key ? ' and its key' : ''}`, async (draft) => {
      const moves = before && new URL(before.base_url).origin !== new URL(provider.base_url).origin;
      if (moves && !key && (await draft.read(`keys/${name}`))) {
        refuse(422, 'base_url names another host, which would get the stored key. Give api_key too.');
      }
      if (moves && provider.key_env && provider.key_env === before.key_env) {
        refuse(422, `base_url names another host, which would get the key in ${provider.key_env}. Change key_env too.`);
      }
      if (key) await draft.putSecret(`keys/${name}`, key);
      await editProvider(draft, name, (entry) => revise(entry, given));
    });
    // So that the caller's next request finds an executor that has the key.
    for (let tries = 0; key && !presence.census.lanes.has(name) && tries < EXECUTOR_WAIT.times; tries++) {
      await delay(EXECUTOR_WAIT.everyMs);
    }
    return providerView(name, current(name), control);
  };

  api.route({ ...one, method: 'GET', summary: 'Show a provider', answer: providerViewSchema }, ({ params: { name } }) =>
    providerView(name, current(name), control),
  );

  api.route(
    { ...one, method: 'POST', summary: 'Create a provider', query, body, answer: providerViewSchema, status: 201 },
    (call) => store(call, (entry, given) => (entry ? taken(call.params.name) : given)),
  );

  api.route(
    {
      ...one,
      method: 'PUT',
      summary: 'Create a provider, or replace its settings',
      query,
      body,
      answer: providerViewSchema,
    },
    (call) => store(call, (_, given) => given),
  );

  api.route(
    {
      ...one,
      method: 'PATCH',
      summary: "Change a provider's key or some settings; null removes one",
      query,
      body: patch,
      answer: providerViewSchema,
    },
    (call) => store(call, (entry, given) => mergePatch(entry ?? missing(call.params.name), given)),
  );

  api.route({ ...one, method: 'DELETE', summary: 'Delete a provider and its key' }, ({ params: { name }, change }) =>
    change(`delete the provider ${name}`, async (draft) => {
      await editProvider(draft, name, (entry) => (entry ? undefined : missing(name)));
      const users = usersOf(name, config.required);
      if (users.length > 0) refuse(409, `${name} is still named in ${users.join(', ')}.`);
      await draft.putSecret(`keys/${name}`, undefined);
    }),
  );
}
