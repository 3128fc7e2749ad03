import type { ServedModel } from './server-facts.ts';

/** Without `--parallel`, llama-server runs this many slots on one shared KV pool. */
export const DEFAULT_SLOTS = 4;

export interface CommandFacts extends Pick<ServedModel, 'slots' | 'context' | 'embedding' | 'images'> {
  /** Whether the slots share one KV pool. */
  shared?: boolean;
}

/** What a model's command line in llama-swap reveals. Reading it, unlike asking the model, can load nothing. */
export function readCommand(command: string): CommandFacts {
  const words = command
    .replace(/^\s*#.*$/gm, '')
    .split(/[\s='"]+/)
    .map((word) => (word.startsWith('--') ? word.replaceAll('_', '-') : word));
  const last = (...flags: string[]): number => words.findLastIndex((word) => flags.includes(word));
  const has = (...flags: string[]): boolean => last(...flags) >= 0;
  const count = (...flags: string[]): number | undefined => {
    const value = has(...flags) ? Number(words[last(...flags) + 1]) : 0;
    return Number.isInteger(value) && value > 0 ? value : undefined;
  };

  if (!/llama-server|llama\.cpp|--ctx-size/.test(command)) {
    return { slots: count('--max-num-seqs'), context: count('--max-model-len') };
  }
  const parallel = count('-np', '--parallel');
  const slots = parallel ?? DEFAULT_SLOTS;
  const shared = parallel === undefined || last('-kvu', '--kv-unified') > last('-no-kvu', '--no-kv-unified');
  const total = count('-c', '--ctx-size');
  return {
    slots,
    shared,
    context: total === undefined || shared ? total : Math.floor(total / slots),
    embedding: has('--embedding', '--embeddings') || undefined,
    images: has('-mm', '--mmproj', '-mmu', '--mmproj-url') || undefined,
  };
}
