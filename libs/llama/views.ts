import { z } from 'zod';
import { BACKENDS, hardwareFileSchema } from '../config/schemas/hardware.ts';

const settings = z.record(z.string(), z.unknown());

const modelView = z.object({
  id: z.string(),
  name: z.string(),
  architecture: z.string(),
  files: z.array(z.string()),
  bytes: z.number(),
  native_context: z.number().optional(),
  experts: z.number(),
  reasoning: z
    .object({ levels: z.array(z.string()).optional(), toggle: z.string().optional() })
    .describe('What the chat template takes. Empty `levels` means any `reasoning_effort`.'),
  settings: settings.describe('Its entry in models.yaml.'),
  state: z.enum(['loaded', 'idle', 'refused']).describe('A refused model is not served, and `issues` says why.'),
  embedding: z.boolean().optional(),
  context: z.number().optional().describe('Tokens that one request may use.'),
  slots: z.number().optional(),
  gpus: z.array(z.number()).optional().describe('Positions among the selected GPUs.'),
  fit: z
    .object({
      ctx_size: z.number().optional(),
      type_k: z.string(),
      type_v: z.string(),
      need_bytes: z.number(),
      room_bytes: z.number().optional(),
    })
    .optional(),
  args: z.array(z.string()).optional().describe("llama-server's arguments."),
});

export const modelsView = z.object({
  node: z.string(),
  models: z.array(modelView),
  issues: z.array(z.string()),
  applying: z.boolean().describe('A change waits for the node to finish its calls.'),
});

export const changeView = modelsView.extend({ config_changed: z.boolean(), backend_changed: z.boolean() });

export const gpusView = z.object({
  backends: z.array(z.enum(BACKENDS)).describe('Those that llama-server can use here, best first.'),
  vendors: z.array(z.string()).describe('The makers of the graphics cards in the machine.'),
  memory_bytes: z.number(),
  settings: settings.describe('What hardware.yaml sets.'),
  gpus: z
    .array(
      z.object({
        index: z.number(),
        device: z.string(),
        name: z.string(),
        memory_bytes: z.number(),
        selected: z.boolean(),
      }),
    )
    .describe('As the backend in use sees them.'),
});

export const hardwareView = hardwareFileSchema.describe('The choices in use, with defaults filled in.');

export const downloadView = z.object({
  id: z.string().describe('The id that the model gets.'),
  repo: z.string(),
  state: z.enum(['queued', 'running', 'done', 'failed']),
  bytes: z.number(),
  received_bytes: z.number(),
  error: z.string().optional(),
});

export const tokenView = z.object({ token_set: z.boolean(), account: z.string().optional() });

const speed = z.object({ mean: z.number(), deviation: z.number() });

const measurementView = z.object({
  score: speed.describe('Output tokens a second over whole requests, prompts included.'),
  prompt: speed.describe("A request's prompt tokens a second."),
  output: speed.describe("A request's output tokens a second."),
});

const trialView = z.object({
  stage: z.string(),
  change: settings.describe('How it differs from the settings in use.'),
  backend: z.enum(BACKENDS),
  context: z.number().optional(),
  measured: measurementView.optional(),
  error: z.string().optional(),
  kept: z.boolean(),
});

export const workloadSchema = z.strictObject({
  profile: z.enum(['single', 'throughput']).default('single').describe('One request at a time, or eight at once.'),
  prompt_tokens: z.int().min(1).max(131_072).default(2048).describe('Cut to fit the context.'),
  output_tokens: z.int().min(2).max(1024).default(128),
  runs: z.int().min(3).max(30).default(5),
});

export const tuningView = z.object({
  model: z.string(),
  state: z.enum(['waiting', 'running', 'done', 'failed', 'cancelled']).describe('It waits for the node to be idle.'),
  workload: workloadSchema,
  trials: z.array(trialView),
  best: z
    .object({ change: settings, backend: z.enum(BACKENDS), gain: z.number().describe('0.1 is 10% faster.') })
    .optional()
    .describe('Present if a change beat the noise twice.'),
  advice: z.object({ route: z.string(), cost_usd: z.number().optional(), error: z.string().optional() }).optional(),
  error: z.string().optional(),
});

export type ModelsView = z.output<typeof modelsView>;
export type ChangeView = z.output<typeof changeView>;
export type GpusView = z.output<typeof gpusView>;
export type DownloadView = z.output<typeof downloadView>;
export type TokenView = z.output<typeof tokenView>;
export type Speed = z.output<typeof speed>;
export type Measurement = z.output<typeof measurementView>;
export type Trial = z.output<typeof trialView>;
export type Workload = z.output<typeof workloadSchema>;
export type TuningView = z.output<typeof tuningView>;
