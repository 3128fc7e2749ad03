import type { LocalModel } from '../routing/types.ts';

/** A model on one local server. What is absent is unknown. */
export interface ServedModel extends LocalModel {
  /** How many requests the server works on at once for this model, if it says. */
  slots?: number;
  /** Tokens that all slots share. When running requests together pass it, every one of them dies. */
  poolTokens?: number;
  /** How long it takes to load, where the configuration says. */
  loadMs?: number;
  /** The models that stay in memory when this one loads. */
  loadsBeside?: readonly string[];
  /** Callable by name, but left out of model lists. */
  unlisted?: boolean;
  /** Other names that the server accepts for this model. */
  aliases?: readonly string[];
  /** On its way into memory; `loaded` stays false until it can answer. */
  loading?: boolean;
  /** A digest of the command that llama-swap starts it with. The command itself may hold a key. */
  commandDigest?: string;
  /** Its own process has been asked about it, so asking again would teach nothing. */
  inspected?: boolean;
}

/** What a local server says of itself. */
export interface ServerFacts {
  kind: 'llama-swap' | 'llama-server' | 'vllm' | 'ollama' | 'compatible';
  models: readonly ServedModel[];
  /** When llama-swap was last asked for its unlisted models. */
  unlistedAskedAtMs?: number;
}
