import { z } from 'zod';

const perMinuteSchema = z.int().min(1).max(1e12).optional();

export const rateLimitsSchema = z.strictObject({
  requests_per_minute: perMinuteSchema.describe('The most requests in a minute.'),
  tokens_per_minute: perMinuteSchema.describe('The most prompt and output tokens in a minute.'),
});

export const clientLimitsSchema = rateLimitsSchema.extend({
  concurrency: z.int().min(1).max(100_000).optional().describe('The most calls at once.'),
});

export const waitSecondsSchema = z.number().positive().max(86_400);

export const schedulingSchema = z.strictObject({
  max_wait_seconds: waitSecondsSchema
    .default(30)
    .describe('The longest that a live request is passed over for a warm cache, or for each busy model ahead of it.'),
  stall_seconds: waitSecondsSchema
    .default(10)
    .describe("The shortest silence of a node's model after which its calls move to another node."),
});

export type SchedulingSettings = z.output<typeof schedulingSchema>;

export const DEFAULT_SCHEDULING: SchedulingSettings = schedulingSchema.parse({});
