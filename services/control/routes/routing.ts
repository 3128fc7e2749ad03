import { z } from 'zod';
import { inspectErrand } from '../../../libs/classify/inspect-errand.ts';
import { starterExamples } from '../../../libs/classify/starter.ts';
import { refuse } from '../../../libs/common/refuse.ts';
import { clientsFileSchema } from '../../../libs/config/schemas/clients.ts';
import { exampleSchema, MAX_EXAMPLES } from '../../../libs/config/schemas/examples.ts';
import { profilesFileSchema } from '../../../libs/config/schemas/profiles.ts';
import { add, additionsSchema } from '../../../libs/config-writer/additions.ts';
import { mergePatch } from '../../../libs/config-writer/merge-patch.ts';
import { rewriteExamples } from '../../../libs/config-writer/rewrite-examples.ts';
import { patchOf } from '../checked.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';
import { clientView, clientViewSchema } from './clients.ts';
import { providerView, providerViewSchema } from './providers.ts';

const CLASSIFY_MS = 30_000;

const routingSchema = profilesFileSchema.omit({ fingerprint_salt: true });
const routerSchema = routingSchema.extend({
  clients: z.array(clientViewSchema),
  budget: clientsFileSchema.shape.budget,
  providers: z.record(z.string(), providerViewSchema),
  error: z.string().optional().describe('Why the files, as they now are, are not in force.'),
});
export type RouterView = z.output<typeof routerSchema>;

const examplesSchema = z.strictObject({ examples: z.array(exampleSchema).max(MAX_EXAMPLES) });
const classifiedSchema = z.object({
  index: z.looseObject({ model: z.string(), examples: z.int(), ready: z.boolean(), error: z.string().optional() }),
  classification: z.looseObject({
    task: z.string(),
    difficulty: z.string(),
    neighbors: z.array(exampleSchema.extend({ similarity: z.number() })),
    ms: z.number(),
    error: z.string().optional(),
  }),
});

export function addRoutingRoutes(api: SystemApi, control: Control): void {
  const { errands, link } = control.fleet;
  const routing = (): object => {
    const config = link.config.required;
    return Object.fromEntries(routingSchema.keyof().options.map((section) => [section, config[section]]));
  };

  api.route(
    { method: 'GET', path: '/router', summary: 'Show the configuration in force', answer: routerSchema },
    async () => {
      const config = link.config.required;
      const providers = Object.entries(config.providers).map(async ([name, provider]) => [
        name,
        await providerView(name, provider, control),
      ]);
      return {
        ...routing(),
        clients: config.clients.map((client) => clientView(client, config)),
        budget: config.budget,
        providers: Object.fromEntries(await Promise.all(providers)),
        error: control.watcher.fault,
      };
    },
  );

  api.route(
    {
      method: 'POST',
      path: '/router/additions',
      summary: 'Add providers, profiles, aliases and clients in one step',
      body: additionsSchema,
      answer: z.object({ kept: z.array(z.string()).describe('What was already there, and stays.') }),
    },
    async ({ body, change }) => ({ kept: await change('make additions', (draft) => add(draft, body)) }),
  );

  const profiles = { path: '/router/profiles', answer: routingSchema };
  api.route({ ...profiles, method: 'GET', summary: 'Show the sections of profiles.yaml' }, routing);
  api.route(
    {
      ...profiles,
      method: 'PUT',
      summary: 'Replace the sections of profiles.yaml that are given',
      body: profilesFileSchema,
    },
    async ({ sent, change }) => {
      await change(`replace ${Object.keys(sent).join(', ')}`, (draft) =>
        draft.edit('profiles.yaml', {}, (file) => ({ ...file, ...sent })),
      );
      return routing();
    },
  );
  api.route(
    {
      ...profiles,
      method: 'PATCH',
      summary: 'Change some of profiles.yaml; null removes a field, and a list is replaced whole',
      body: patchOf(profilesFileSchema),
    },
    async ({ body, change }) => {
      await change(`change ${Object.keys(body).join(', ')}`, (draft) =>
        draft.edit('profiles.yaml', {}, (file) => mergePatch(file, body)),
      );
      return routing();
    },
  );

  api.route(
    {
      method: 'GET',
      path: '/router/examples',
      summary: "List the classifier's examples",
      answer: examplesSchema.extend({ starter: z.array(exampleSchema) }),
    },
    async () => ({ examples: link.config.required.examples, starter: await starterExamples() }),
  );
  api.route(
    {
      method: 'PUT',
      path: '/router/examples',
      summary: 'Replace your own examples',
      body: examplesSchema,
      answer: examplesSchema,
    },
    async ({ body, change }) => {
      await change(`replace the examples with ${body.examples.length}`, async (draft) =>
        draft.put('examples.jsonl', rewriteExamples((await draft.read('examples.jsonl')) ?? '', body.examples)),
      );
      return body;
    },
  );

  api.route(
    {
      method: 'POST',
      path: '/router/classify',
      summary: 'Label a text, and show its nearest examples',
      body: z.strictObject({ text: z.string().regex(/\S/, 'write some text here') }),
      answer: classifiedSchema,
    },
    ({ body }) => {
      const [member] = link.presence.find(({ roles }) => roles.includes('classifier'));
      return errands.ask(
        member ?? refuse(503, 'No process has the classifier role.'),
        inspectErrand,
        body.text,
        CLASSIFY_MS,
      );
    },
  );
}
