import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { sendJson } from '../core/exchange.ts';
import type { PaidOptions, PaidUpstream } from '../core/paid-upstream.ts';
import { Refusal } from '../core/refusal.ts';

export type Provider = PaidUpstream<PaidOptions>;

export interface Asked {
  /** The method and the path below `/v1`, with `:id` for an id. */
  route: string;
  id: string;
  query: URLSearchParams;
  headers: Record<string, string>;
  body: string;
}

export interface Held {
  id: string;
  createdAt: number;
  path: string;
  headers: Record<string, string>;
  lines: { customId: string; body: unknown; answer?: { status: number; body: unknown } }[];
  ended: boolean;
  cancelled: boolean;
}

/** A provider's batch API, on the provider's own address. Its lines are checked, answered and billed as live calls are. */
export abstract class Desk<Batch extends Held = Held> {
  readonly batches: Batch[] = [];
  /** The share of lines that meet the prompt cache as earlier lines of their batch left it. The others meet it empty. */
  hitRate = 1;
  /** A batch stands still after this many lines, until it is cancelled or this is raised. */
  stallAfter = Infinity;
  /** Runs between a batch's creation and the answer that names it. If it returns `lost`, there is no such answer. */
  onCreated?: () => unknown;
  readonly live: Provider;
  /** They answer the lines that hit and those that miss. */
  readonly workers: readonly [warm: Provider, cold: Provider];
  #closed = false;

  constructor([live, warm, cold]: [Provider, Provider, Provider]) {
    this.live = live;
    this.workers = [warm, cold];
    live.intercept = (request, response) => {
      const ours = /^\/v1\/(files|batches|messages\/batches)/.test(request.url!);
      if (ours) void this.#handle(request, response);
      return ours;
    };
  }

  /** Throws a `Refusal`, or returns the body of a 200. */
  protected abstract answer(asked: Asked): unknown;
  protected abstract onEnd(batch: Batch): void;
  /** The ids under which it keeps prompts or answers. */
  abstract get copies(): string[];

  /** For batches, at half price, and for live calls. */
  get dollars(): number {
    return this.live.bill.dollars + (this.workers[0].bill.dollars + this.workers[1].bill.dollars) / 2;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.live, ...this.workers].map((upstream) => upstream.close()));
  }

  protected find(id: string): Batch {
    const batch = this.batches.find((candidate) => candidate.id === id);
    if (!batch) throw new Refusal(404, `No batch ${id}.`);
    return batch;
  }

  protected start(fields: Omit<Batch, 'id' | 'createdAt' | 'ended' | 'cancelled'>): Batch {
    const id = `batch_${this.batches.length + 1}`;
    const batch = { id, createdAt: Date.now(), ended: false, cancelled: false, ...fields } as Batch;
    this.batches.push(batch);
    this.#work(batch).catch((error) => {
      if (!this.#closed) throw error;
    });
    return batch;
  }

  async #work(batch: Batch): Promise<void> {
    const [warm, cold] = this.workers;
    warm.ageCache(600_000);
    for (const [at, line] of batch.lines.entries()) {
      while (at >= this.stallAfter && !batch.cancelled && !this.#closed) await new Promise((go) => setTimeout(go, 20));
      if (batch.cancelled) break;
      const hits = Math.floor((at + 1) * this.hitRate) > Math.floor(at * this.hitRate);
      cold.ageCache(7_200_000);
      const options = { method: 'POST', headers: batch.headers, body: JSON.stringify(line.body) };
      const response = await fetch((hits ? warm : cold).url + batch.path, options);
      line.answer = { status: response.status, body: await response.json() };
    }
    batch.ended = true;
    this.onEnd(batch);
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const { pathname, searchParams: query } = new URL(request.url!, this.live.url);
    const [id = ''] = /(batch_|file-)[\w-]+/.exec(pathname) ?? [];
    const route = `${request.method} ${pathname.slice(3).replace(id || '?', ':id')}`;
    const { host: _, connection: __, 'content-length': ___, ...headers } = request.headers as Asked['headers'];
    const before = this.batches.length;
    try {
      const keyCheck = await fetch(`${this.workers[0].url}/v1/models`, { headers });
      if (!keyCheck.ok) throw new Refusal(keyCheck.status, await keyCheck.text());
      const answer = await this.answer({ route, id, query, headers, body });
      if (this.batches.length > before && (await this.onCreated?.()) === 'lost') response.destroy();
      else sendJson(response, 200, answer);
    } catch (error) {
      if (error instanceof Refusal) sendJson(response, error.status, { error: { message: error.message } });
      else if (!this.#closed) throw error;
    }
  }
}

/** Newest first. */
export function pageAfter<T extends { id: string }>(items: T[], after: string | null, limit: string | null) {
  const all = items.toReversed();
  const rest = all.slice(all.findIndex(({ id }) => id === after) + 1);
  const data = rest.slice(0, Number(limit ?? 20));
  return { data, has_more: data.length < rest.length, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
}

export const asJsonl = (lines: unknown[]): string => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
