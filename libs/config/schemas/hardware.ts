import { z } from 'zod';
import { choice } from './model-settings.ts';

/** In order of preference. */
export const BACKENDS = ['cuda', 'hip', 'metal', 'sycl', 'vulkan', 'cpu'] as const;
export type Backend = (typeof BACKENDS)[number];

export const hardwareFileSchema = z.strictObject({
  backend: choice(BACKENDS).describe("llama.cpp's backend. Default: the best one that llama-server has a GPU for."),
  gpus: z
    .array(z.int().min(0))
    .max(64)
    .refine((indexes) => new Set(indexes).size === indexes.length, 'name each GPU once')
    .optional()
    .describe('The GPUs to use, as indexes into the detected list. Default: the first.'),
  layout: choice(['span', 'pin']).describe(
    '`span` (default) spreads a model over the selected GPUs. `pin` gives each model one, so several run at once.',
  ),
});

export type HardwareSettings = z.output<typeof hardwareFileSchema>;
