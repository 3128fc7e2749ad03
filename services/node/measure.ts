import { Agent, request } from 'undici';
import { loadErrors } from '../../libs/llama/load-failure.ts';
import type { PlannedModel } from '../../libs/llama/plan/plan.ts';
import { speedOf } from '../../libs/llama/tuning/noise.ts';
import type { Measurement, Workload } from '../../libs/llama/views.ts';
import { startChild } from '../../libs/setup/child.ts';
import { isHealthy, LOOPBACK } from '../../libs/setup/llama-server.ts';
import type { Programs } from './programs.ts';
import { freePorts } from './swap.ts';

export const STREAMS = { single: 1, throughput: 8 };
const TRIAL_DEADLINE_MS = 30 * 60_000;
const WORDS =
  'the a train river signal crew waits carries north slowly under bridge and then while every old yard morning with'.split(
    ' ',
  );

type Post = <T>(path: string, body: object) => Promise<T>;

interface Timings {
  prompt_n: number;
  prompt_ms: number;
  predicted_n: number;
  predicted_ms: number;
}

/** The same words each time, in an order with no period for n-gram speculation to feed on. */
function filler(wordCount: number): string {
  let state = 1;
  return Array.from({ length: wordCount }, () => {
    state = (state * 48_271) % 2_147_483_647;
    return WORDS[state % WORDS.length];
  }).join(' ');
}

async function runWorkload(
  post: Post,
  { profile, prompt_tokens, output_tokens, runs }: Workload,
): Promise<Measurement> {
  const { tokens } = await post<{ tokens: number[] }>('/tokenize', { content: filler(prompt_tokens) });
  const body = {
    prompt: tokens.slice(0, prompt_tokens),
    n_predict: output_tokens,
    ignore_eos: true,
    cache_prompt: false,
    seed: 1,
  };
  const complete = async (): Promise<Timings> => (await post<{ timings: Timings }>('/completion', body)).timings;
  await complete();
  const scores: number[] = [];
  const timings: Timings[] = [];
  for (let run = 0; run < runs; run++) {
    const startedAt = performance.now();
    const answers = await Promise.all(Array.from({ length: STREAMS[profile] }, complete));
    const total = (field: keyof Timings): number => answers.reduce((sum, answer) => sum + answer[field], 0);
    // The server's own clock is the steadier one, but it leaves out the wait for a slot.
    const elapsedMs = profile === 'single' ? total('prompt_ms') + total('predicted_ms') : performance.now() - startedAt;
    scores.push((1000 * total('predicted_n')) / elapsedMs);
    timings.push(...answers);
  }
  return {
    score: speedOf(scores),
    prompt: speedOf(timings.map((timing) => (1000 * timing.prompt_n) / timing.prompt_ms)),
    output: speedOf(timings.map((timing) => (1000 * timing.predicted_n) / timing.predicted_ms)),
  };
}

/** Starts a llama-server of its own for the model, warms it up, times the workload, and stops it. */
export async function measure(
  { llamaServer, env, key }: Programs,
  planned: PlannedModel,
  workload: Workload,
  cancel: AbortSignal,
): Promise<Measurement> {
  const port = await freePorts(1);
  const url = `http://${LOOPBACK}:${port}`;
  const args = [...planned.args, '--host', LOOPBACK, '--port', `${port}`];
  // A cancel must not wait for a large model to load.
  const isReady = async (): Promise<boolean> => cancel.aborted || isHealthy(url);
  const spec = { program: llamaServer, args, env, isReady, stopGraceMs: 5_000 };
  const child = await startChild(spec, () => undefined).catch((error) => {
    throw new Error(`The model failed to load: ${loadErrors(error.message) || error.message}`);
  });
  const dispatcher = new Agent({ headersTimeout: 0 });
  const overdue = setTimeout(
    () => dispatcher.destroy(new Error('The measurement took over 30 minutes.')),
    TRIAL_DEADLINE_MS,
  );
  const post: Post = async <T>(path: string, body: object): Promise<T> => {
    const headers = { authorization: `Bearer ${key}` };
    const response = await request(url + path, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
      dispatcher,
      signal: cancel,
    });
    const json = (await response.body.json()) as T & { error?: { message?: string } };
    if (response.statusCode !== 200)
      throw new Error(`llama-server answered ${response.statusCode}: ${json.error?.message}`);
    return json;
  };
  try {
    return await runWorkload(post, workload);
  } finally {
    clearTimeout(overdue);
    await dispatcher.destroy();
    await child.stop();
  }
}
