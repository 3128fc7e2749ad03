import { createHash } from 'node:crypto';
import { readCommand } from './probe-command.ts';
import { capacity, declared, known, type ListedModel, type OllamaModel, type RunningModel } from './probe-replies.ts';
import type { ServedModel } from './server-facts.ts';

/** llama-swap's models, from its list, its running processes and what earlier probes learned. */
export function swapModels(
  listed: readonly ListedModel[],
  running: readonly RunningModel[],
  previous: readonly ServedModel[],
): ServedModel[] {
  const entries = new Map(listed.filter(runsHere).map((entry) => [entry.id, entry]));
  const processes = new Map(running.map((process) => [process.model, process]));
  const earlier = new Map(previous.map((model) => [model.id, model]));
  const unlisted = previous.filter((model) => model.unlisted).map((model) => model.id);

  return [...new Set([...entries.keys(), ...unlisted, ...processes.keys()])].map((id) => {
    const entry = entries.get(id);
    const process = processes.get(id);
    const learned = withCommand(earlier.get(id), process?.cmd);
    const stated = entry ? declared(entry) : {};
    return known({
      ...learned,
      ...stated,
      // A declared context is often the model's, not the smaller one that a slot was given.
      context: (learned.commandDigest && learned.context) || stated.context,
      id,
      aliases: entry ? stated.aliases : learned.aliases,
      unlisted: entry ? undefined : true,
      loaded: process !== undefined && (process.state ?? 'ready') === 'ready',
      loading: process?.state === 'starting' || undefined,
    });
  });
}

/** Replaces the unlisted models by those that llama-swap has now, keeping what was learned of them. */
export function withUnlisted(previous: readonly ServedModel[], unlisted: readonly ServedModel[]): ServedModel[] {
  return [
    ...previous.filter((model) => !model.unlisted),
    ...unlisted.map((model) => ({ ...previous.find(({ id }) => id === model.id), ...model })),
  ];
}

/** Peers are other machines, even paid providers, and selectors and profiles can lead to one: none counts as local. */
function runsHere(entry: ListedModel): boolean {
  const meta = entry.meta?.llamaswap;
  return meta?.peerID === undefined && !['alias', 'peer', 'selector', 'profile'].includes(meta?.type ?? '');
}

/** What was learned of a model holds until its command changes. */
function withCommand(earlier: ServedModel | undefined, command: string | undefined): Partial<ServedModel> {
  if (!command) return earlier ?? {};
  const commandDigest = createHash('sha256').update(command).digest('hex').slice(0, 16);
  if (earlier?.commandDigest === commandDigest) return earlier;
  return { ...capacity(readCommand(command)), aliases: earlier?.aliases, commandDigest };
}

/** Ollama's models, without those that it forwards to its cloud. Only a loaded model shows its context. */
export function ollamaModels(
  installed: readonly OllamaModel[],
  running: readonly OllamaModel[],
  previous: readonly ServedModel[],
): ServedModel[] {
  return installed
    .filter((model) => !model.remote_host && !/[:-]cloud$/.test(model.name))
    .map(({ name, capabilities }) => {
      const process = running.find((model) => model.name === name);
      return known({
        id: name,
        aliases: name.endsWith(':latest') ? [name.slice(0, -':latest'.length)] : undefined,
        loaded: process !== undefined,
        context: process?.context_length ?? previous.find((model) => model.id === name)?.context,
        tools: capabilities?.includes('tools'),
        images: capabilities?.includes('vision'),
        embedding: capabilities?.includes('embedding'),
      });
    });
}

/** A model of a server that keeps its models in memory, or gives their state in its list. */
export function residentModel(entry: ListedModel): ServedModel {
  const state = entry.status?.value;
  return known({
    id: entry.id,
    ...declared(entry),
    loaded: state !== 'unloaded' && state !== 'loading',
    loading: state === 'loading' || undefined,
  });
}
