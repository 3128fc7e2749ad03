import type { Release } from '../../libs/fleet/lane-worker.ts';
import type { ServedModel } from '../../libs/llama/server-facts.ts';

/** How to reach a server. */
export interface Endpoint {
  origin: string;
  /** The path that an exchange's own path is added to. */
  root: string;
  key?: string;
  /** The longest silence before or during a response. */
  timeoutMs: number;
}

/** What stands behind one lane of this executor. */
export interface Upstream {
  endpoint: Endpoint;
  slots: number;
  /** See `Target.assemble`. */
  assemble?: boolean;
  /** Set while it is unknown what the model takes. Never rejects. */
  inspect?(): Promise<Pick<ServedModel, 'tools' | 'images'>>;
}

/** Counts the calls of each lane, those about to start included. */
export class SlotCounter {
  readonly #taken = new Map<string, number>();

  taken(lane: string): number {
    return this.#taken.get(lane) ?? 0;
  }

  take(lane: string, onFree: () => void): Release {
    this.#taken.set(lane, this.taken(lane) + 1);
    return () => {
      this.#taken.set(lane, this.taken(lane) - 1);
      onFree();
    };
  }
}

export function endpointOf(apiRoot: string, key: string | undefined, timeoutMs: number): Endpoint {
  const { origin, pathname } = new URL(apiRoot);
  return { origin, root: pathname.replace(/\/$/, ''), key, timeoutMs };
}

/** Anthropic's first API version takes its key in a header of its own. Everything else takes a bearer token. */
export function withKey(headers: Record<string, string>, key: string | undefined): Record<string, string> {
  if (key === undefined) return headers;
  return headers['anthropic-version'] === '2023-06-01'
    ? { 'x-api-key': key, ...headers }
    : { authorization: `Bearer ${key}`, ...headers };
}
