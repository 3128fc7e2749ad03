import { z } from 'zod';
import { DIFFICULTIES, TASKS } from '../../classify/labels.ts';
import {
  integerWithDefault,
  modelIdSchema,
  nameSchema,
  textOfAtMost,
  tokensSchema,
  unsetIfEmpty,
  usdSchema,
} from './fields.ts';
import { schedulingSchema, waitSecondsSchema } from './scheduling.ts';

const routeSchema = z
  .string()
  .regex(/^\S{1,300}$/, 'use local, a local model id or <provider>/<model>, with no spaces');

const wordsSchema = z.string().regex(/\S/, 'write some text here');

const conditionsSchema = z.strictObject({
  sensitive: z.boolean().optional().describe('The request holds a secret or a sensitive word.'),
  has_images: z.boolean().optional().describe('The request holds an image.'),
  has_tools: z.boolean().optional().describe('The request offers tools.'),
  json_schema: z.boolean().optional().describe('The request asks for a JSON response format.'),
  stream: z.boolean().optional().describe('The request streams.'),
  local_ready: z.boolean().optional().describe("A node has the profile's local model loaded."),
  needs_provider: z
    .boolean()
    .optional()
    .describe('Calibration expects the local model to lose. While that is unknown, neither value matches.'),
  prompt_tokens_over: z
    .union([tokensSchema, z.literal('local_context')], 'give a number of tokens, or local_context')
    .optional()
    .describe("The prompt has more tokens than this number, or than the local model's context."),
  max_tokens_over: tokensSchema.optional().describe("The request's output allowance is more than this number."),
  task: unsetIfEmpty(z.array(z.enum([...TASKS, 'unknown']))).describe('The task label is one of these.'),
  difficulty: unsetIfEmpty(z.array(z.enum([...DIFFICULTIES, 'unknown']))).describe(
    'The difficulty label is one of these.',
  ),
  hint: unsetIfEmpty(z.array(z.enum(['local', 'cloud', 'auto']))).describe('The `X-Sibyl-Route` hint is one of these.'),
  clients: unsetIfEmpty(z.array(nameSchema)).describe('The client is one of these.'),
});

const ruleSchema = z.strictObject({
  name: wordsSchema.describe('Names the rule in response headers and the decision log.'),
  when: conditionsSchema.default({}).describe('All of these must hold. A rule with none always matches.'),
  route: routeSchema.describe('`local`, a local model id, `<provider>/<model>`, or `tier` to let router.json pick.'),
});

const profileSchema = z.strictObject({
  local_model: modelIdSchema.describe(
    'What the route `local` means. `*` is the first chat model that the fleet serves.',
  ),
  rules: z.array(ruleSchema).default([]).describe('The first rule that matches picks the route.'),
  fallback: z.array(routeSchema).default([]).describe('Routes to try, in order, when the chosen one fails.'),
  quality: z
    .number()
    .gt(0, 'give a share such as 0.95')
    .max(1, 'give a share such as 0.95')
    .optional()
    .describe("Sends a provider the smallest share of requests that keeps this much of the provider's quality."),
  local_wait_seconds: integerWithDefault(30, 3600).describe(
    'How long a local model may take to start answering when another route follows it.',
  ),
  lane_wait_seconds: waitSecondsSchema
    .optional()
    .describe('How long a live request waits for a busy route before it takes the next.'),
});

const classifierSchema = z.strictObject({
  model: unsetIfEmpty(z.string()).describe('An embedding model on a node, in place of the built-in one.'),
  k: integerWithDefault(5, 50).describe('How many of the nearest examples vote.'),
  prefix: textOfAtMost(1000).optional().describe('Goes before each text that `model` embeds.'),
  timeout_ms: integerWithDefault(300, 10_000).describe('The time limit for computing the labels of one text.'),
  vectors: z
    .enum(['static', 'full'])
    .optional()
    .describe(
      '`static`, the default, averages word vectors. `full` runs the embedding model on every text, which is far slower.',
    ),
  no_starter: z.boolean().default(false).describe('Leaves out the built-in examples, so only examples.jsonl counts.'),
});

const calibrationSchema = z.strictObject({
  sample_rate: z.number().min(0).max(1).default(0.02).describe("The share of a calibrating client's requests to keep."),
  daily_usd: usdSchema
    .default(1)
    .describe('The most that calibration spends in a UTC day. 0 stops its provider calls.'),
  judge: unsetIfEmpty(z.string()).describe('The route of the model that compares two answers.'),
  compare: unsetIfEmpty(z.string()).describe('The provider route that answers a request which was served locally.'),
  keep_days: integerWithDefault(14, 365).describe('How many days a sample is kept.'),
  max_samples: integerWithDefault(2000, 100_000).describe('The most samples kept. The oldest go first.'),
  no_seed: z.boolean().default(false).describe('Skips the first measurement of a new local model.'),
  auto_apply: z
    .boolean()
    .default(false)
    .describe('Applies a proposed rule that its interval supports and whose route the profile already names.'),
});

const fingerprintSchema = z
  .string()
  .regex(/^[0-9a-fA-F]{16}$/, 'give the 16 hex digits of the fingerprint that the refusal showed, not the secret')
  .toLowerCase();

/** Copying a word from a page often brings an invisible character along, with which it would match nothing. */
const sensitiveWordSchema = wordsSchema.overwrite(
  (word) => word.replace(/^[\p{Cf}\u00a0]+|[\p{Cf}\u00a0]+$/gu, '') || word,
);

export const profilesFileSchema = z.strictObject({
  sensitive_words: z
    .array(sensitiveWordSchema)
    .default([])
    .describe('Words that make a request sensitive, in any case, beside the built-in secret detectors.'),
  allowed_secrets: z
    .array(fingerprintSchema)
    .default([])
    .describe('Fingerprints of findings that may go to a provider.'),
  fingerprint_salt: z
    .string()
    .default('')
    .describe('Mixed into fingerprints, so that a log cannot be used to guess a weak password.'),
  aliases: z
    .record(modelIdSchema, routeSchema)
    .default({})
    .describe('Maps a model name that clients send to a route, `auto` or `auto:<profile>`.'),
  classifier: classifierSchema.prefault({}).describe('How requests get their task and difficulty labels.'),
  calibration: calibrationSchema.prefault({}).describe('How sampled requests are compared.'),
  scheduling: schedulingSchema.optional().describe('How long work may be passed over, and a node be silent.'),
  optimizer: z
    .strictObject({
      daily_usd: usdSchema
        .optional()
        .describe('The most that it spends in a UTC day: $1 by default. 0 keeps it local.'),
    })
    .optional()
    .describe('The advisor of `turnout models optimize`.'),
  profiles: z
    .record(nameSchema, profileSchema)
    .default({})
    .describe('Rule lists by name. The model `auto` uses the profile `auto`, and `auto:<name>` any other.'),
});

export type Conditions = z.output<typeof conditionsSchema>;
export type Rule = z.output<typeof ruleSchema>;
export type Profile = z.output<typeof profileSchema>;
export type CalibrationSettings = z.output<typeof calibrationSchema>;
