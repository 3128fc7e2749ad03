import { hash } from 'node:crypto';
import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { BUILT_IN_CLIENTS } from '../../../libs/config/clients.ts';
import type { Config } from '../../../libs/config/config.ts';
import { type Budget, type Client, clientSchema, clientsFileSchema } from '../../../libs/config/schemas/clients.ts';
import type { Draft } from '../../../libs/config-writer/draft.ts';
import { type Fields, mergePatch } from '../../../libs/config-writer/merge-patch.ts';
import { newKey } from '../../../libs/setup/first-config.ts';
import { checked, patchOf } from '../checked.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const params = z.object({ name: clientSchema.shape.name });
const newClientSchema = clientSchema.extend({ policy: clientSchema.shape.policy.default('local-only') });
const stateSchema = z.object({ built_in: z.boolean(), key_set: z.boolean(), paused: z.boolean() });
/** The state is accepted and ignored, so that what was read can be sent back. */
const settingsSchema = newClientSchema
  .omit({ key_sha256: true })
  .partial({ name: true })
  .extend(stateSchema.partial().shape);
const patchSchema = patchOf(clientSchema.omit({ name: true, key_sha256: true }));
const budgetSchema = clientsFileSchema.shape.budget.unwrap();

export const clientViewSchema = clientSchema.omit({ key_sha256: true }).extend(stateSchema.shape);
export type ClientView = z.output<typeof clientViewSchema>;

const withKeySchema = clientViewSchema.extend({ key: z.string().optional().describe('Shown only this once.') });

export function clientView({ key_sha256, ...client }: Client, { paused }: Config): ClientView {
  return {
    ...client,
    built_in: BUILT_IN_CLIENTS.includes(client.name),
    key_set: key_sha256 !== undefined,
    paused: paused?.client.includes(client.name) ?? false,
  };
}

/** `revise` gets a client's entry, if it has one, and returns what is to stand in its place. */
function editClient(draft: Draft, name: string, revise: (entry?: Fields) => Fields | undefined): Promise<void> {
  return draft.edit<{ clients?: Fields[] }>('clients.yaml', {}, (file) => {
    const clients = file.clients ?? [];
    if (!Array.isArray(clients)) refuse(409, 'clients.yaml holds no list of clients, so it is left alone.');
    const at = clients.findIndex((entry) => String(entry?.name) === name);
    const entry = revise(clients[at]);
    clients.splice(at < 0 ? clients.length : at, 1, ...(entry ? [entry] : []));
    return { ...file, clients };
  });
}

async function editBudget(draft: Draft, revise: (entry: unknown) => Budget): Promise<Budget> {
  let budget: Budget = {};
  await draft.edit<Fields>('clients.yaml', {}, (file) => {
    budget = revise(file.budget);
    return { ...file, budget: Object.values(budget).some(Boolean) ? budget : undefined };
  });
  return budget;
}

/** A built-in client exists whether or not it is listed. */
function existing(name: string, entry: Fields | undefined): Fields {
  return (
    entry ??
    (BUILT_IN_CLIENTS.includes(name) ? { name, policy: 'local-only' } : refuse(404, `There is no client ${name}.`))
  );
}

function refuseBuiltIn(name: string, action: string): void {
  if (BUILT_IN_CLIENTS.includes(name))
    refuse(409, `${name} is built in, and has its key in a file, so it cannot be ${action}.`);
}

export function addClientRoutes(api: SystemApi, { fleet }: Control): void {
  const view = (name: string): ClientView => {
    const config = fleet.link.config.required;
    const client = config.clients.find((other) => other.name === name) ?? refuse(404, `There is no client ${name}.`);
    return clientView(client, config);
  };
  const one = { path: '/router/clients/:name', params };

  api.route({ ...one, method: 'GET', summary: 'Show a client', answer: clientViewSchema }, ({ params: { name } }) =>
    view(name),
  );

  api.route(
    {
      method: 'POST',
      path: '/router/clients',
      summary: 'Create a client',
      body: newClientSchema,
      answer: withKeySchema,
      status: 201,
    },
    async ({ body: { name, policy, key_sha256: given }, sent, change }) => {
      refuseBuiltIn(name, 'created');
      const key = newKey();
      const entry = { name, key_sha256: given ?? hash('sha256', key), policy, ...sent };
      await change(`create the client ${name}`, (draft) =>
        editClient(draft, name, (taken) => (taken ? refuse(409, `There is already a client ${name}.`) : entry)),
      );
      return { ...view(name), key: given ? undefined : key };
    },
  );

  api.route(
    {
      ...one,
      method: 'PUT',
      summary: "Replace all of a client's settings",
      body: settingsSchema,
      answer: clientViewSchema,
    },
    async ({ params: { name }, body, sent: { built_in, key_set, paused, ...sent }, change }) => {
      if ((body.name ?? name) !== name) refuse(422, 'A client cannot be renamed.');
      await change(`replace the client ${name}`, (draft) =>
        editClient(draft, name, (entry) => {
          const kept = existing(name, entry);
          return { name: kept.name, key_sha256: kept.key_sha256, policy: body.policy, ...sent };
        }),
      );
      return view(name);
    },
  );

  api.route(
    {
      ...one,
      method: 'PATCH',
      summary: "Change some of a client's settings; null removes one",
      body: patchSchema,
      answer: clientViewSchema,
    },
    async ({ params: { name }, body, change }) => {
      await change(`change ${Object.keys(body).join(', ')} of the client ${name}`, (draft) =>
        editClient(draft, name, (entry) => mergePatch(existing(name, entry), body)),
      );
      return view(name);
    },
  );

  api.route({ ...one, method: 'DELETE', summary: 'Delete a client' }, async ({ params: { name }, change }) => {
    refuseBuiltIn(name, 'deleted');
    await change(`delete the client ${name}`, (draft) =>
      editClient(draft, name, (entry) => void existing(name, entry)),
    );
  });

  api.route(
    {
      method: 'POST',
      path: `${one.path}/key`,
      params,
      summary: 'Give a client a new key, and end its old one',
      answer: withKeySchema,
    },
    async ({ params: { name }, change }) => {
      refuseBuiltIn(name, 'given a new one here');
      const key = newKey();
      await change(`rotate the key of the client ${name}`, (draft) =>
        editClient(draft, name, (entry) => ({ ...existing(name, entry), key_sha256: hash('sha256', key) })),
      );
      return { ...view(name), key };
    },
  );

  const fleetBudget = { path: '/router/budget', answer: budgetSchema };

  api.route(
    { ...fleetBudget, method: 'PUT', summary: "Replace the whole fleet's budget", body: budgetSchema },
    ({ body, change }) => change("set the fleet's budget", (draft) => editBudget(draft, () => body)),
  );

  api.route(
    {
      ...fleetBudget,
      method: 'PATCH',
      summary: "Change a limit of the fleet's budget; null removes it",
      body: patchOf(budgetSchema),
    },
    ({ body, change }) =>
      change("change the fleet's budget", (draft) =>
        editBudget(draft, (entry) => checked(budgetSchema, mergePatch(entry, body))),
      ),
  );
}
