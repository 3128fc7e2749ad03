import type { ServedModel } from '../llama/server-facts.ts';

/** What a node's manager and the executor beside it share. */
export interface ManagedServer {
  /** What the manager runs each model with, which a probe could learn only by loading it. */
  models: readonly Omit<ServedModel, 'loaded'>[];
  /** While this is set, the executor offers its models with no slots, and does not probe the server. */
  paused: boolean;
  /** There once the executor has started. */
  executor?: {
    /** A call to the local server is in flight, or about to be. */
    isBusy(): boolean;
    /** Resolves once the fleet has been told of a change to `models` or `paused`. */
    refresh(): Promise<void>;
  };
}

/** The models that a probe found, as their manager describes them. */
export function asManaged<T extends ServedModel>(probed: T[], managed: ManagedServer | undefined): T[] {
  if (!managed) return probed;
  return probed.flatMap((model) => {
    const planned = managed.models.find(({ id }) => id === model.id);
    return planned ? [{ ...model, ...planned, ...(managed.paused && { slots: 0 }) }] : [];
  });
}
