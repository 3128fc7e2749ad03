import type { Answer } from './answer.ts';
import type { Exchange } from './exchange.ts';
import { Refusal } from './refusal.ts';
import type { Script } from './script.ts';

/** A piece of a stream. Opening frames carry no content; a delta carries one token. */
export interface Frame {
  kind: 'opening' | 'delta' | 'other';
  data: string | Uint8Array;
}

/** An answer in one protocol. */
export interface Rendering {
  whole(): unknown;
  frames(): Iterable<Frame>;
  errorFrame(refusal: Refusal, envelope: unknown): string;
}

export interface Delivery {
  stream: boolean;
  script: Script;
  answer: Answer;
  rendering: Rendering;
  /** The upstream's own pace, unless the script sets one. */
  tokenMs?: number;
  /** The prompt has been read, and the answer is about to start. */
  onStart?(): void;
  beforeToken?(): Promise<unknown> | undefined;
}

export function sse(data: unknown, event?: string): string {
  return `${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

/** Plays an answer as its script says, and leaves on the call the tokens that were really produced. */
export async function deliver(exchange: Exchange, delivery: Delivery): Promise<void> {
  const { script, answer, rendering } = delivery;
  const live = delivery.stream || script.chunks !== undefined;
  const usage = { ...answer.usage, output: 0 };
  exchange.errorFrame = rendering.errorFrame;
  exchange.setHeaders(script.headers);
  try {
    await exchange.sleep(script.delayMs);
    if (await interrupt(exchange, delivery, 'headers')) return;
    delivery.onStart?.();
    if (live) exchange.begin(delivery.stream ? 'text/event-stream' : 'application/json');
    if (await generate(exchange, delivery, live, usage)) return;
    usage.output = answer.usage.output;
    if (live) exchange.response.end();
    else exchange.send(200, rendering.whole());
  } finally {
    exchange.call.usage = usage;
  }
}

/** Returns whether the script cut the answer short. */
async function generate(
  exchange: Exchange,
  delivery: Delivery,
  live: boolean,
  usage: { output: number },
): Promise<boolean> {
  const { script, rendering } = delivery;
  const tokenMs = script.tokenMs ?? delivery.tokenMs ?? 0;
  const frames = script.chunks?.map((data): Frame => ({ kind: 'delta', data })) ?? rendering.frames();
  let checked = -1;
  // Timers are coarse and late, so tokens keep to a schedule instead of sleeping one by one.
  let dueMs = performance.now();
  for (const { kind, data } of frames) {
    if (kind !== 'opening' && checked < usage.output) {
      checked = usage.output;
      if (await interrupt(exchange, delivery, checked)) return true;
      if (script.hold === checked) dueMs = performance.now();
    }
    if (kind === 'delta') {
      dueMs += tokenMs;
      await exchange.sleep(dueMs - performance.now());
      await delivery.beforeToken?.();
      exchange.signal.throwIfAborted();
      usage.output++;
    }
    if (live) await exchange.write(data);
  }
  return checked < usage.output && interrupt(exchange, delivery, usage.output);
}

/** Holds or cuts the answer if the script says so for this point, and returns whether it has ended. */
async function interrupt(exchange: Exchange, delivery: Delivery, point: 'headers' | number): Promise<boolean> {
  const { hold, cut } = delivery.script;
  if (hold === point) await exchange.hold();
  if (cut?.after !== point) return false;
  if (cut.by === 'error') throw new Refusal(503, 'Overloaded', { type: 'overloaded_error' });
  if (point !== 'headers' && !exchange.response.headersSent) {
    const whole = JSON.stringify(delivery.rendering.whole());
    exchange.begin('application/json');
    await exchange.write(whole.slice(0, whole.length / 2));
  }
  if (cut.by === 'reset') await exchange.reset();
  else exchange.response.end();
  return true;
}
