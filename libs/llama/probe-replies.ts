import { z } from 'zod';
import { type CommandFacts, DEFAULT_SLOTS } from './probe-command.ts';
import type { ServedModel } from './server-facts.ts';

/** Servers differ in everything but ids, so a field of an unexpected shape counts as absent. */
function maybe<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

const count = maybe(z.int().positive());
const flag = maybe(z.boolean());
const text = maybe(z.string());
const names = maybe(z.array(z.string()));

const listedModel = z.object({
  id: z.string().min(1),
  owned_by: text,
  aliases: names,
  max_model_len: count,
  context_length: count,
  status: maybe(z.object({ value: text })),
  capabilities: maybe(z.object({ vision: flag, function_calling: flag })),
  meta: maybe(z.object({ llamaswap: maybe(z.object({ type: text, peerID: text, aliases: names })) })),
});
export type ListedModel = z.infer<typeof listedModel>;

const runningModel = z.object({ model: z.string(), state: text, cmd: text });
export type RunningModel = z.infer<typeof runningModel>;

// Go servers write an empty list as null.
const modelList = z.object({ data: z.array(listedModel).nullable() });
const runningList = z.object({ running: z.array(runningModel).nullable() });
const ollamaList = z.object({
  models: z.array(z.object({ name: z.string(), context_length: count, remote_host: text, capabilities: names })),
});
export type OllamaModel = z.infer<typeof ollamaList>['models'][number];

const props = z.object({
  total_slots: z.int().positive(),
  default_generation_settings: maybe(z.object({ n_ctx: count })),
  modalities: maybe(z.object({ vision: flag })),
  chat_template_caps: maybe(z.object({ supports_tools: flag, supports_tool_calls: flag })),
});

const statusEvent = z.object({ type: z.literal('modelStatus'), data: z.string() });
const statusList = z.array(z.object({ id: z.string(), unlisted: flag, peerID: text, aliases: names }));

/** The unlisted models in an event of llama-swap, if it is the one that names them. Its `data` is JSON inside JSON. */
export function readUnlisted(event: string): ServedModel[] | undefined {
  const status = statusEvent.safeParse(JSON.parse(event)).data;
  if (!status) return undefined;
  return statusList
    .parse(JSON.parse(status.data))
    .filter((model) => model.unlisted && !model.peerID)
    .map(({ id, aliases }) => ({ id, aliases, unlisted: true, loaded: false }));
}

export function readModelList(json: unknown): ListedModel[] | undefined {
  const list = modelList.safeParse(json).data;
  return list && (list.data ?? []);
}

export function readRunning(json: unknown): RunningModel[] | undefined {
  const list = runningList.safeParse(json).data;
  return list && (list.running ?? []);
}

export function readOllamaList(json: unknown): OllamaModel[] | undefined {
  return ollamaList.safeParse(json).data?.models;
}

/** What an entry of `/v1/models` declares. */
export function declared(entry: ListedModel): Partial<ServedModel> {
  const aliases = (entry.meta?.llamaswap?.aliases ?? entry.aliases)?.filter((alias) => alias !== entry.id);
  return known({
    context: entry.max_model_len ?? entry.context_length,
    tools: entry.capabilities?.function_calling,
    images: entry.capabilities?.vision,
    aliases: aliases?.length ? aliases : undefined,
  });
}

/**
 * What llama-server's `/props` says. It is silent on whether the slots share their KV pool, so without the command
 * line the default number of slots is taken to mean the default, shared pool.
 */
export function readProps(json: unknown, shared?: boolean): Partial<ServedModel> | undefined {
  const reply = props.safeParse(json).data;
  if (!reply) return undefined;
  const caps = reply.chat_template_caps;
  return capacity({
    slots: reply.total_slots,
    shared: shared ?? reply.total_slots === DEFAULT_SLOTS,
    context: reply.default_generation_settings?.n_ctx,
    images: reply.modalities?.vision,
    tools: caps?.supports_tools ?? caps?.supports_tool_calls,
  });
}

/** A shared pool is as large as the context that each of its slots is promised. */
export function capacity({ shared, ...facts }: CommandFacts & Pick<ServedModel, 'tools'>): Partial<ServedModel> {
  return known({ ...facts, poolTokens: shared && facts.slots !== 1 ? facts.context : undefined });
}

/** Drops undefined fields, so that spreading the result hides nothing learned earlier. */
export function known<T extends object>(facts: T): T {
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined)) as T;
}
