import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Answer } from '../core/answer.ts';
import type { Rendering } from '../core/deliver.ts';
import type { Prompt } from '../core/prompt.ts';
import { shaped } from '../core/refusal.ts';

const texts = z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]);

const completionRequest = z.object({
  model: z.string().default(''),
  prompt: texts,
  stream: z.boolean().nullish(),
  max_tokens: z.int().nullish(),
});

const embeddingRequest = z.object({
  model: z.string().default(''),
  input: texts,
  dimensions: z.int().positive().optional(),
  encoding_format: z.enum(['float', 'base64']).optional(),
});

function plainPrompt(model: string, input: string | string[]): Prompt {
  const segments = [input].flat().map((text) => ({ text }));
  return { model, stream: false, segments, tools: [], toolChoice: 'none', results: [] };
}

export function completionPrompt(json: unknown): Prompt {
  const { model, prompt, stream, max_tokens } = shaped(completionRequest, json);
  return { ...plainPrompt(model, prompt), stream: stream === true, maxTokens: max_tokens ?? undefined };
}

export function embeddingPrompt(json: unknown): Prompt {
  const { model, input } = shaped(embeddingRequest, json);
  return { ...plainPrompt(model, input), maxTokens: 0 };
}

/** Equal texts get equal vectors. */
export function renderEmbeddings(json: unknown, { model, usage }: Answer): Rendering {
  const { input, dimensions = 8, encoding_format } = shaped(embeddingRequest, json);
  const data = [input].flat().map((text, index) => {
    const bytes = createHash('shake256', { outputLength: dimensions }).update(text).digest();
    const vector = Float32Array.from(bytes, (byte) => byte / 128 - 1);
    const embedding = encoding_format === 'base64' ? Buffer.from(vector.buffer).toString('base64') : [...vector];
    return { object: 'embedding', index, embedding };
  });
  const tokens = usage.input + usage.cacheRead;
  return {
    whole: () => ({ object: 'list', model, data, usage: { prompt_tokens: tokens, total_tokens: tokens } }),
    frames: () => [],
    errorFrame: () => '',
  };
}
