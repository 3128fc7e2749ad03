import { z } from 'zod';
import { modelIdSchema, tokensSchema, unsetIfEmpty } from './fields.ts';

/** Sibyl generates this file and its router skips fields that it does not know, so they are no error here either. */
const modelEntrySchema = z.object({
  id: modelIdSchema.describe('The id under which a local server knows the model.'),
  context: unsetIfEmpty(tokensSchema).describe('Tokens of context that one request may use.'),
  embedding: z.boolean().optional().describe('It is an embedding model.'),
  presets: z
    .record(modelIdSchema, z.record(z.string(), z.number()))
    .optional()
    .describe('Sampling fields by preset name, for requests to `<model>:<preset>`.'),
  slots: z.int().min(1).max(100_000).optional().describe('How many requests one node works on at once.'),
  pool_tokens: tokensSchema.optional().describe('Tokens that all its slots share. 0 means that each has its own.'),
  load_seconds: z.number().positive().max(3600).optional().describe('How long it takes to load.'),
  loads_beside: z.array(modelIdSchema).optional().describe('The models that stay in memory when it loads.'),
  tools: z.boolean().optional().describe('It can call tools.'),
  images: z.boolean().optional().describe('It can read images.'),
});

export const modelsFileSchema = z.array(modelEntrySchema);

export type ModelEntry = z.output<typeof modelEntrySchema>;
