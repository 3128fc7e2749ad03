import { abortable } from '../common/abortable.ts';
import { GatewayError, INTERNAL_PROBLEM, type Problem } from '../common/gateway-error.ts';
import { causeOf } from '../telemetry/log.ts';
import type { Link } from './link.ts';

/** Names a question that one process can put to another, and ties its input to its output. Both are plain data. */
export interface Errand<In, Out> {
  name: string;
  /** Never set; it only carries the types. */
  types?: (input: In) => Out;
}

type Handler = (input: never) => Promise<unknown>;

interface Pending {
  member: string;
  resolve(output: never): void;
  reject(error: unknown): void;
}

const UNANSWERED: Problem = {
  status: 503,
  code: 'process_lost',
  message: 'The process that was asked did not answer.',
};

/**
 * Questions for one particular process, such as the node that has a model file or an executor that has a provider's
 * key. Nothing is asked twice: after a rejection, the errand may or may not have been run.
 */
export class Errands {
  readonly #link: Link;
  readonly #handlers = new Map<string, Handler>();
  readonly #pending = new Map<number, Pending>();
  #asked = 0;

  constructor(link: Link) {
    this.#link = link;
    link.mailbox.on('errand', async ({ id, name, input }, from) => {
      link.mailbox.send(from, 'errandDone', { id, ...(await this.#run(name, input)) });
    });
    link.mailbox.on('errandDone', ({ id, output, problem }) => {
      const pending = this.#pending.get(id);
      if (problem) pending?.reject(new GatewayError(problem));
      else pending?.resolve(output as never);
    });
    link.onLost((lost) => {
      for (const { member, reject } of this.#pending.values())
        if (member === lost) reject(new GatewayError(UNANSWERED));
    });
  }

  /** A GatewayError that the handler throws reaches the asker as it is. */
  handle<In, Out>({ name }: Errand<In, Out>, handler: (input: In) => Promise<Out>): void {
    this.#handlers.set(name, handler);
  }

  async ask<In, Out>(member: string, { name }: Errand<In, Out>, input: In, timeoutMs: number): Promise<Out> {
    const id = ++this.#asked;
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(new GatewayError(UNANSWERED)), timeoutMs);
    try {
      return await abortable<Out>(patience.signal, (resolve, reject) => {
        this.#pending.set(id, { member, resolve, reject });
        this.#link.mailbox.send(member, 'errand', { id, name, input });
        return () => undefined;
      });
    } finally {
      clearTimeout(timer);
      this.#pending.delete(id);
    }
  }

  async #run(name: string, input: unknown): Promise<{ output?: unknown; problem?: Problem }> {
    const handler = this.#handlers.get(name);
    if (!handler) return { problem: { status: 503, code: 'not_served', message: `That process cannot do "${name}".` } };
    try {
      return { output: await handler(input as never) };
    } catch (error) {
      if (error instanceof GatewayError) return { problem: error.problem };
      this.#link.log.error({ errand: name, cause: causeOf(error) }, 'an errand failed unexpectedly');
      return { problem: INTERNAL_PROBLEM };
    }
  }
}
