import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { packagePath } from '../common/package-path.ts';
import { refuse } from '../common/refuse.ts';
import { own } from '../config/own.ts';
import { nameSchema } from '../config/schemas/fields.ts';
import { providerSchema } from '../config/schemas/providers.ts';
import type { Draft } from './draft.ts';
import { type Fields, mergePatch } from './merge-patch.ts';
import { readYaml } from './rewrite-yaml.ts';

const entries = z.record(nameSchema, z.looseObject({})).default({});

export const keySchema = z
  .string()
  .trim()
  .regex(/^[\x21-\x7e]{1,4096}$/, 'give the key alone, with no space or character outside ASCII');

/** Entries are as the files have them, and are checked there. */
export const additionsSchema = z.strictObject({
  providers: entries,
  keys: z.record(nameSchema, keySchema).default({}).describe("Providers' keys."),
  profiles: entries,
  aliases: z.record(z.string(), z.string()).default({}),
  clients: entries.describe('By name. The entry of `default` is merged into the one that is there.'),
  budget: z.looseObject({}).optional().describe("The fleet's."),
});

export type Additions = z.output<typeof additionsSchema>;

type Named<T = Fields> = Record<string, T>;

const endpointOf = (entry: Fields): string | undefined => {
  const { data } = providerSchema.safeParse({ type: entry.type, base_url: entry.base_url });
  return data && `${data.type} ${data.base_url}`;
};

function joinProvider(name: string, found: Fields | undefined, added: Fields): Fields {
  if (!found) return added;
  if (endpointOf(found) !== endpointOf(added)) {
    refuse(409, `There is already a provider ${name}, at another address. Rename or remove it first.`);
  }
  const models = [...new Set([found.models ?? [], added.models ?? []].flat())];
  return { ...mergePatch(added, found), ...(models.length > 0 && { models }) };
}

/** The first configuration's profile is only a placeholder, unless someone has edited it. */
async function placeholderProfile(): Promise<unknown> {
  const text = await readFile(packagePath('libs/setup/first-config/profiles.yaml'), 'utf8');
  return (readYaml(text) as { profiles: Named }).profiles.auto;
}

/** Adds to a configuration in one step. What is there stays, and is returned by name where it differs. */
export async function add(draft: Draft, additions: Additions): Promise<string[]> {
  const kept: string[] = [];
  const keep = <T>(what: string, found: T | undefined, added: T): T => {
    if (found !== undefined && !isDeepStrictEqual(found, added)) kept.push(what);
    return found ?? added;
  };
  const join = <T>(
    found: Named<T> | undefined,
    added: Named<T>,
    pick: (name: string, old: T | undefined, entry: T) => T,
  ): Named<T> | undefined => {
    const picked = Object.entries(added).map(([name, entry]) => [name, pick(name, own(found, name), entry)]);
    return picked.length > 0 ? { ...found, ...Object.fromEntries(picked) } : found;
  };

  for (const [name, key] of Object.entries(additions.keys)) {
    if (!own(additions.providers, name)) refuse(422, `keys.${name}: no provider of that name is given.`);
    const found = (await draft.read(`keys/${name}`))?.trim() || undefined;
    keep(`the key of ${name}`, found, key);
    if (!found) await draft.putSecret(`keys/${name}`, key);
  }
  await draft.edit<{ providers?: Named }>('providers.yaml', {}, (file) => ({
    ...file,
    providers: join(file.providers, additions.providers, joinProvider),
  }));
  const placeholder = await placeholderProfile();
  await draft.edit<{ profiles?: Named; aliases?: Named<string> }>('profiles.yaml', {}, (file) => ({
    ...file,
    profiles: join(file.profiles, additions.profiles, (name, old, entry) =>
      isDeepStrictEqual(old, placeholder) ? entry : keep(`the profile ${name}`, old, entry),
    ),
    aliases: join(file.aliases, additions.aliases, (name, old, entry) => keep(`the alias ${name}`, old, entry)),
  }));
  await draft.edit<{ clients?: Fields[]; budget?: Fields }>('clients.yaml', {}, (file) => {
    const clients = file.clients ?? [];
    for (const [name, fields] of Object.entries(additions.clients)) {
      const at = clients.findIndex((client) => client?.name === name);
      const entry = { name, ...fields };
      if (at < 0) clients.push(entry);
      else
        clients[at] =
          name === 'default' ? mergePatch(clients[at], fields) : keep(`the client ${name}`, clients[at], entry);
    }
    const budget = additions.budget ? keep("the fleet's budget", file.budget, additions.budget) : file.budget;
    return { ...file, clients, budget };
  });
  return kept;
}
