import { z } from 'zod';

const marker = z.strictObject({ type: z.literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).nullish();
const toolId = z.string().regex(/^[a-zA-Z0-9_-]+$/);

const text = z.strictObject({
  type: z.literal('text'),
  text: z.string().regex(/\S/, 'text content blocks must contain non-whitespace text'),
  citations: z.array(z.unknown()).nullish(),
  cache_control: marker,
});

const image = z.strictObject({
  type: z.literal('image'),
  source: z.discriminatedUnion('type', [
    z.object({
      type: z.literal('base64'),
      media_type: z.enum(['image/jpeg', 'image/png', 'image/gif', 'image/webp']),
      data: z.base64(),
    }),
    z.object({ type: z.literal('url'), url: z.string().regex(/^https?:/) }),
    z.object({ type: z.literal('file'), file_id: z.string() }),
  ]),
  cache_control: marker,
});

const other = z.object({
  type: z.enum(['document', 'search_result', 'tool_reference', 'server_tool_use', 'web_search_tool_result']),
  cache_control: marker,
});

const block = z.discriminatedUnion('type', [
  text,
  image,
  other,
  z.object({
    type: z.literal('tool_use'),
    id: toolId,
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown()),
    cache_control: marker,
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: toolId,
    content: z.union([z.string(), z.array(z.discriminatedUnion('type', [text, image, other]))]).optional(),
    is_error: z.boolean().optional(),
    cache_control: marker,
  }),
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
]);
export type Block = z.infer<typeof block>;

/** A string is short for one text block. */
export function blocksOf(content: string | Block[] | undefined): Block[] {
  if (typeof content !== 'string') return content ?? [];
  return content ? [{ type: 'text', text: content }] : [];
}

// Widened first, because a union would report only that neither of its sides fits.
const blocks = z.preprocess((content) => (typeof content === 'string' ? blocksOf(content) : content), z.array(block));

export const messagesRequest = z.object({
  model: z.string().min(1),
  max_tokens: z.int().nonnegative().optional(),
  messages: z.array(z.strictObject({ role: z.enum(['user', 'assistant', 'system']), content: blocks })).min(1),
  system: blocks.optional(),
  tools: z
    .array(
      z.object({
        type: z.string().nullish(),
        name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
        input_schema: z.looseObject({ type: z.literal('object') }).optional(),
        cache_control: marker,
      }),
    )
    .optional(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.strictObject({ type: z.literal('none') }),
      z.object({ type: z.enum(['auto', 'any']) }),
      z.object({ type: z.literal('tool'), name: z.string() }),
    ])
    .optional(),
  thinking: z.object({ type: z.string(), budget_tokens: z.int().min(1024).optional() }).optional(),
  output_config: z
    .object({
      effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish(),
      format: z.strictObject({ type: z.literal('json_schema'), schema: z.looseObject({}) }).nullish(),
    })
    .optional(),
  stream: z.boolean().optional(),
  stop_sequences: z.array(z.string().regex(/\S/)).optional(),
  temperature: z.number().min(0).max(1).optional(),
  top_p: z.number().min(0).max(1).optional(),
  top_k: z.int().optional(),
  metadata: z.strictObject({ user_id: z.string().nullish() }).optional(),
  cache_control: marker,
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  container: z.unknown().optional(),
  inference_geo: z.string().nullish(),
});
export type MessagesRequest = z.infer<typeof messagesRequest>;
