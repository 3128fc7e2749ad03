/** One model of a simulated node. */
export interface ModelOptions {
  /** As `--parallel`. Default: 4. */
  slots?: number;
  /** Tokens that one request may use. Default: 32,768. */
  context?: number;
  /** All slots together have only `context` tokens. As in llama-server, the default is true unless `slots` is given. */
  sharedPool?: boolean;
  loadMs?: number;
  /** For each prompt token that is not in the prefix cache. */
  prefillTokenMs?: number;
  tokenMs?: number;
  /** The size of the prefix cache. Default: 2,048 blocks. */
  cacheBlocks?: number;
  /** Default: 16. */
  blockTokens?: number;
  /** Without them, offered tools are silently dropped. Default: true. */
  tools?: boolean;
  /** Default: false. */
  images?: boolean;
  embedding?: boolean;
  /** llama-swap's limit on running and waiting requests. Default: 10. */
  concurrencyLimit?: number;
  /** llama-swap unloads it after this long without a request. Default: never. */
  ttlMs?: number;
  unlisted?: boolean;
  aliases?: string[];
  /** Its process exits while it starts. */
  broken?: boolean;
}

export type Model = Required<ModelOptions> & { id: string };

export function resolveModel(id: string, options: ModelOptions): Model {
  return {
    id,
    slots: 4,
    context: 32_768,
    sharedPool: options.slots === undefined,
    loadMs: 0,
    prefillTokenMs: 0,
    tokenMs: 0,
    cacheBlocks: 2048,
    blockTokens: 16,
    tools: true,
    images: false,
    embedding: false,
    concurrencyLimit: 10,
    ttlMs: 0,
    unlisted: false,
    aliases: [],
    broken: false,
    ...options,
  };
}

/** The command that would make llama-server behave like this model. */
export function commandOf({ id, slots, context, sharedPool, embedding, images }: Model): string {
  const flags = [
    `--model /models/${id}.gguf --ctx-size ${sharedPool ? context : context * slots} --parallel ${slots}`,
    sharedPool && '--kv-unified',
    embedding && '--embeddings',
    images && '--mmproj /models/projector.gguf',
  ];
  return ['llama-server --port 5800', ...flags.filter(Boolean)].join(' ');
}

export function propsOf({ id, slots, context, tools, images }: Model): object {
  return {
    default_generation_settings: { params: {}, n_ctx: context },
    total_slots: slots,
    model_path: `/models/${id}.gguf`,
    modalities: { vision: images, audio: false },
    chat_template_caps: { supports_tools: tools, supports_tool_calls: tools },
  };
}

/** What a node has done since it started. */
export class Counters {
  loads = 0;
  /** The models in the order in which they were loaded. */
  readonly loadOrder: string[] = [];
  prefilledTokens = 0;
  cachedTokens = 0;
  /** Requests that llama-swap answered with a 429. */
  refused = 0;
  /** Requests that died because the shared pool overflowed. */
  killed = 0;
  answered = 0;
  busySlots = 0;
  peakBusySlots = 0;
  /** The most calls that were running or waiting at once. */
  peakInFlight = 0;
  /** Summed over slots. */
  busyMs = 0;
}
