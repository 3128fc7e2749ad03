import { readCommand } from './probe-command.ts';
import { withGroups } from './probe-groups.ts';
import { ollamaModels, residentModel, swapModels, withUnlisted } from './probe-models.ts';
import {
  type ListedModel,
  type RunningModel,
  readModelList,
  readOllamaList,
  readProps,
  readRunning,
} from './probe-replies.ts';
import { fetchUnlisted, type Open } from './probe-unlisted.ts';
import type { ServedModel, ServerFacts } from './server-facts.ts';

/** An authenticated GET below the server's root. It rejects when the server cannot be reached. */
export type Get = (path: string) => Promise<{ status: number; json: unknown }>;

type Kind = ServerFacts['kind'];

const UNLISTED_INTERVAL_MS = 60_000;

const KIND_BY_OWNER = new Map<string | undefined, Kind>([
  ['llama-swap', 'llama-swap'],
  ['llamacpp', 'llama-server'],
  ['vllm', 'vllm'],
]);

/**
 * Asks a local server what it serves, without loading a model, evicting one or keeping one from expiring.
 *
 * `inUse` holds the models that have a call in flight. Pass the live set, not a copy: it is read at the last moment.
 * Without `open`, an unlisted model of llama-swap is known only once it has been seen running.
 */
export async function probeServer(
  get: Get,
  previous?: ServerFacts,
  inUse: ReadonlySet<string> = new Set(),
  open?: Open,
): Promise<ServerFacts> {
  const listed = await ask(get, '/v1/models', readModelList);
  const kind = KIND_BY_OWNER.get(listed[0]?.owned_by) ?? (await kindByRoutes(get, listed, previous));
  const earlier = previous?.kind === kind ? previous.models : [];

  switch (kind) {
    case 'llama-swap': {
      const due = open && Date.now() - (previous?.unlistedAskedAtMs ?? 0) >= UNLISTED_INTERVAL_MS;
      const unlisted = due ? await fetchUnlisted(open) : undefined;
      const running = await ask(get, '/running', readRunning);
      const models = swapModels(listed, running, unlisted ? withUnlisted(earlier, unlisted) : earlier);
      const unlistedAskedAtMs = due ? Date.now() : previous?.unlistedAskedAtMs;
      return { kind, models: withGroups(await inspectInUse(get, models, running, inUse), earlier), unlistedAskedAtMs };
    }
    case 'llama-server': {
      const models = await Promise.all(listed.map((entry) => llamaServerModel(get, entry, earlier)));
      return { kind, models: withGroups(models, earlier) };
    }
    case 'ollama': {
      const [installed, running] = await Promise.all([
        ask(get, '/api/tags', readOllamaList),
        ask(get, '/api/ps', readOllamaList),
      ]);
      return { kind, models: withGroups(ollamaModels(installed, running, earlier), earlier) };
    }
    default:
      return { kind, models: listed.map(residentModel) };
  }
}

async function ask<T>(get: Get, path: string, read: (json: unknown) => T | undefined): Promise<T> {
  const { status, json } = await get(path);
  if (status === 401 || status === 403) throw new Error(`the server refused the API key (${status} for GET ${path})`);
  if (status === 503) throw new Error(`the server is not ready, perhaps still loading a model (503 for GET ${path})`);
  if (status !== 200) throw new Error(`the server answered ${status} to GET ${path}; is the URL right?`);
  const value = read(json);
  if (value === undefined) throw new Error(`the answer to GET ${path} is not a list of models; is the URL right?`);
  return value;
}

/** For a server whose list does not name it. To keep 404s out of its log, it is asked again only if all models go. */
async function kindByRoutes(get: Get, listed: readonly ListedModel[], previous?: ServerFacts): Promise<Kind> {
  if (previous?.models.some(({ id }) => listed.some((entry) => entry.id === id))) return previous.kind;
  if (readRunning((await get('/running')).json)) return 'llama-swap';
  if (readOllamaList((await get('/api/ps')).json)) return 'ollama';
  return 'compatible';
}

async function llamaServerModel(get: Get, entry: ListedModel, earlier: readonly ServedModel[]): Promise<ServedModel> {
  const model = { ...earlier.find(({ id }) => id === entry.id), loading: undefined, ...residentModel(entry) };
  if (!model.loaded) return model;
  // Only in router mode does the list give a status. There /props names a model, and loads it unless told not to.
  const query = entry.status ? `?model=${encodeURIComponent(entry.id)}&autoload=false` : '';
  return { ...model, ...readProps((await get(`/props${query}`)).json) };
}

/**
 * To llama-swap a request for /props is a use of the model: it resets the idle timer, and loads the model again if it
 * has just left. So a model is asked once, while a call of ours pins it and no call of ours waits to replace it.
 */
async function inspectInUse(
  get: Get,
  models: readonly ServedModel[],
  running: readonly RunningModel[],
  inUse: ReadonlySet<string>,
): Promise<ServedModel[]> {
  const used = models.filter((model) => [model.id, ...(model.aliases ?? [])].some((name) => inUse.has(name)));
  if (used.some((model) => !model.loaded)) return [...models];
  return Promise.all(
    models.map(async (model) => {
      if (model.inspected || !used.includes(model)) return model;
      const reply = await get(`/props?model=${encodeURIComponent(model.id)}`).catch(() => undefined);
      if (!reply || reply.status === 429 || reply.status >= 500) return model;
      const command = running.find((process) => process.model === model.id)?.cmd ?? '';
      return { ...model, ...readProps(reply.json, readCommand(command).shared), inspected: true };
    }),
  );
}
