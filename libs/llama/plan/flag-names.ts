/** The flag of each typed field in models.yaml, followed by its other names. */
export const FIELD_FLAGS = {
  ctx_size: ['--ctx-size', '-c'],
  embedding: ['--embedding', '--embeddings'],
  'sampling.temperature': ['--temp', '--temperature'],
  'sampling.top_k': ['--top-k'],
  'sampling.top_p': ['--top-p'],
  'sampling.min_p': ['--min-p'],
  'sampling.repeat_penalty': ['--repeat-penalty'],
  'sampling.presence_penalty': ['--presence-penalty'],
  reasoning: ['--chat-template-kwargs'],
  parallel: ['--parallel', '-np'],
  layout: ['--device', '-dev'],
  tensor_split: ['--tensor-split', '-ts'],
  batch: ['--batch-size', '-b'],
  ubatch: ['--ubatch-size', '-ub'],
  split_mode: ['--split-mode', '-sm'],
  'kv_cache.type_k': ['--cache-type-k', '-ctk'],
  'kv_cache.type_v': ['--cache-type-v', '-ctv'],
  'speculative.types': ['--spec-type'],
  'speculative.draft_model': ['--spec-draft-model', '--model-draft', '-md'],
  'speculative.draft_max': ['--spec-draft-n-max', '--draft-max', '--draft-n', '--draft'],
  'speculative.draft_min': ['--spec-draft-n-min', '--draft-min', '--draft-n-min'],
  'speculative.ngram_mod_min': ['--spec-ngram-mod-n-min'],
  'speculative.ngram_mod_max': ['--spec-ngram-mod-n-max'],
  'moe.cpu_layers': ['--n-cpu-moe', '-ncmoe', '--cpu-moe', '-cmoe'],
  'moe.cache_mib': ['--moe-cache-mib'],
} as const;

export type Field = keyof typeof FIELD_FLAGS;

const OWN_FLAGS = ['--model', '-m', '--host', '--port', '--hf-repo', '-hf', '-hfr', '--api-key', '--api-key-file'];

/** The flag in a word of a command line, if it is one. llama-server reads `--top_k` as `--top-k`. */
export function flagOf(word: string): string | undefined {
  const flag = /^--?[a-z][^=]*/i.exec(word)?.[0];
  return flag?.startsWith('--') ? flag.replaceAll('_', '-') : flag;
}

export function fieldOf(flag: string): string | undefined {
  return Object.entries(FIELD_FLAGS).find(([, names]) => names.some((name) => name === flag))?.[0];
}

/** What to do about a word that may not stand in `args`. */
export function argumentFault(word: string): string | undefined {
  const flag = flagOf(word) ?? '';
  if (OWN_FLAGS.includes(flag)) return `remove ${flag}, which the node sets itself`;
  const field = fieldOf(flag);
  return field && `set the field ${field} in the place of ${flag}`;
}
