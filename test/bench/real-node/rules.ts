import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/until.ts';
import { chat, numbers } from '../scheduling/load.ts';
import { POOL_TOKENS } from './nodes.ts';

/** Long enough for a request to arrive, and for a swap to begin if it were going to. */
const SETTLE_MS = 1500;
const PATIENCE_MS = 120_000;

const get = async (url: string): Promise<any> => (await fetch(url)).json();

/** Each takes about a token in the simulation and in a real vocabulary. */
export const words = (count: number, lead = '') => lead + ' the'.repeat(count);

export async function running(url: string): Promise<string[]> {
  return (await get(`${url}/running`)).running.map(({ model }: any) => model).sort();
}

function send(url: string, model: string, text = 'Hi', fields = {}, signal?: AbortSignal): Promise<Response> {
  const body = JSON.stringify(chat(model, text, { max_tokens: 1, ignore_eos: true, ...fields }));
  const headers = { 'content-type': 'application/json' };
  return fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body, signal });
}

const ask = async (...args: Parameters<typeof send>): Promise<any> => (await send(...args)).json();

/** Streams that run until they are stopped. `begun` counts those that have had content. */
function hold(url: string, model: string, count = 1) {
  const caller = new AbortController();
  const held = { begun: 0, stop: () => caller.abort() };
  for (const _ of numbers(count)) {
    send(url, model, 'Hi', { stream: true, max_tokens: 2000 }, caller.signal)
      .then(async ({ body }) => {
        let begun = false;
        for await (const chunk of body!) {
          if (begun || !Buffer.from(chunk).includes('"content":"')) continue;
          begun = true;
          held.begun++;
        }
      })
      .catch(() => undefined);
  }
  return held;
}

async function occupy(url: string, model: string) {
  const held = hold(url, model);
  await until('it answers', () => held.begun, PATIENCE_MS);
  return held;
}

async function refusal(response: Response) {
  const { error }: any = await response.json();
  return [response.status, response.headers.get('retry-after'), error?.type, error?.code];
}

/** Each observes a fresh node from outside, so the same code runs on the real one and on the simulated one. */
export const RULES: Record<string, (url: string) => Promise<unknown>> = {
  async 'lists load nothing, and /props does'(url) {
    for (const path of ['/health', '/v1/models', '/running']) await fetch(url + path);
    const before = await running(url);
    const { total_slots, default_generation_settings } = await get(`${url}/props?model=a`);
    return [before, await running(url), total_slots, default_generation_settings.n_ctx];
  },

  async 'a model that is starting is listed as loaded'(url) {
    const answer = ask(url, 'a');
    const { state } = await until('it starts', async () => (await get(`${url}/running`)).running[0]);
    const { data } = await get(`${url}/v1/models`);
    await answer;
    return [state, data.find(({ id }: any) => id === 'a').status.value];
  },

  async 'a swap waits for calls in flight, and newer calls pass it'(url) {
    const order: string[] = [];
    const held = await occupy(url, 'a');
    const other = ask(url, 'b').then(() => order.push('b'));
    await sleep(SETTLE_MS);
    await ask(url, 'a').then(() => order.push('a'));
    const during = await running(url);
    held.stop();
    await other;
    return [order, during, await running(url)];
  },

  async 'four calls run, ten are admitted, the eleventh is refused'(url) {
    const held = hold(url, 'a', 10);
    await until('the slots are taken', () => held.begun >= 4, PATIENCE_MS);
    await sleep(SETTLE_MS);
    const seen = [held.begun, await refusal(await send(url, 'a'))];
    held.stop();
    return seen;
  },

  async 'calls that wait for a swap count against the limit'(url) {
    const held = [await occupy(url, 'a'), hold(url, 'b', 10)];
    await sleep(SETTLE_MS);
    const seen = await refusal(await send(url, 'b'));
    for (const { stop } of held.reverse()) stop();
    return seen;
  },

  async 'groups decide what a load evicts'(url) {
    const seen: string[] = [];
    for (const model of ['left', 'right', 'side', 'a']) {
      await ask(url, model);
      seen.push((await running(url)).join());
    }
    return seen;
  },

  async 'an idle model expires, though it is probed'(url) {
    await ask(url, 'brief');
    return [await running(url), await until('it leaves', async () => (await running(url)).length === 0)];
  },

  async 'a model that is broken or unknown, and a prompt that is too long'(url) {
    const asked = [['broken'], ['nowhere'], ['pooled', words(2 * POOL_TOKENS)]] as const;
    const seen: unknown[] = [];
    for (const [model, text] of asked) seen.push(await refusal(await send(url, model, text)));
    return seen;
  },

  async 'a prefix is cached until a swap'(url) {
    const warm = async (ending: string) => {
      const { usage } = await ask(url, 'a', words(200) + ending);
      return usage.prompt_tokens_details.cached_tokens > 0.8 * usage.prompt_tokens;
    };
    const before = [await warm(' one'), await warm(' two')];
    await ask(url, 'b');
    return [...before, await warm(' one')];
  },

  async 'calls that overflow a shared pool together all die'(url) {
    const responses = numbers(4).map((n) => send(url, 'pooled', words(60, `${n}`), { max_tokens: 200 }));
    return Promise.all(responses.map(async (response) => refusal(await response)));
  },
};
