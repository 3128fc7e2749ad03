import type { LocalModel } from '../routing/types.ts';

/** A model on one local server. */
export interface ServedModel extends LocalModel {
  /** How many requests the server works on at once for this model, if it says. */
  slots?: number;
  /** Callable by name, but left out of model lists. */
  unlisted?: boolean;
}

/** What a local server says of itself. */
export interface ServerFacts {
  kind: 'llama-swap' | 'llama-server' | 'vllm' | 'ollama' | 'compatible';
  models: readonly ServedModel[];
}
