import { setTimeout as delay } from 'node:timers/promises';
import { parseJsonl, submit } from '../support/batches.ts';
import type { Gateway } from '../support/gateway.ts';
import { bodyOf, labelOf, type Question } from './questions.ts';

const BURST = { everyMs: 250, most: 7 };
const BATCH_LINES = 60;
/** A request that takes longer counts as lost. */
const PATIENCE_MS = 40_000;

export interface Clients {
  /** Its budget is large enough for floats. */
  ample: string;
  /** Its budget runs out during the fault. */
  tight: string;
  home: string;
  bulk: string;
}

export interface Asked extends Question {
  model: string;
  stream?: boolean;
  hint?: 'local';
}

/** One live request, as its caller saw it. */
export interface Exchange extends Asked {
  startedAt: number;
  endedAt?: number;
  ingress?: string;
  id?: string;
  route?: string;
  text: string;
  /** The answer came to its proper end. */
  whole?: boolean;
  error?: { code?: string; message?: string };
  /** The connection failed, or what came over it was neither an answer nor an error. */
  broken?: string;
}

export type Submitted = Awaited<ReturnType<typeof submit>> & { questions: Question[] };

async function readInto(exchange: Exchange, response: Response): Promise<void> {
  exchange.id = response.headers.get('x-turnout-request-id') ?? undefined;
  exchange.route = response.headers.get('x-sibyl-route') ?? undefined;
  const body = await response.text();
  const streamed = response.headers.get('content-type')?.includes('event-stream');
  const parts = streamed ? parseJsonl(body.match(/(?<=^data: )\{.*/gm)?.join('\n') ?? '') : [JSON.parse(body)];
  exchange.text = parts.map(({ choices }) => (choices?.[0]?.delta ?? choices?.[0]?.message)?.content ?? '').join('');
  exchange.error = parts.find(({ error }) => error)?.error;
  exchange.whole = !exchange.error && response.ok && (!streamed || body.endsWith('data: [DONE]\n\n'));
  if (!exchange.whole && !exchange.error) throw new Error(`it ended in ${body.slice(-100)}`);
}

/** Seeded live requests at a steady rate, whatever becomes of the earlier ones, and one batch after another. */
export class Traffic {
  readonly exchanges: Exchange[] = [];
  readonly batches: Submitted[] = [];
  readonly batchRefusals: string[] = [];
  readonly questions = new Map<string, Question>();
  readonly #ingresses: string[];
  readonly #running: Promise<unknown>[];
  #stopped = false;

  constructor(
    readonly gateway: Gateway,
    readonly clients: Clients,
    readonly random: () => number,
  ) {
    this.#ingresses = gateway.withRole('ingress').map(({ url }) => url);
    this.#running = [this.#sendLive(), this.#sendBatches()];
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#running);
  }

  /** As behind a load balancer, a request whose connection is refused goes to the other ingress. */
  async ask(fields: Omit<Asked, 'number'>): Promise<Exchange> {
    const exchange: Exchange = { ...fields, ...this.#question(fields), startedAt: Date.now(), text: '' };
    const { client, model, stream, hint } = exchange;
    this.exchanges.push(exchange);
    for (const url of exchange.number % 2 ? this.#ingresses : this.#ingresses.toReversed()) {
      const headers = hint && { 'x-sibyl-route': hint };
      const asking = { client, url, headers, signal: AbortSignal.timeout(PATIENCE_MS) };
      exchange.ingress = url;
      exchange.broken = await this.gateway
        .post('/v1/chat/completions', bodyOf(exchange, model, stream), asking)
        .then((response) => readInto(exchange, response))
        .catch((error) => error.cause?.code ?? error.message);
      if (exchange.broken !== 'ECONNREFUSED') break;
    }
    exchange.endedAt = Date.now();
    return exchange;
  }

  #question({ client, secret }: Omit<Question, 'number'>): Question {
    const question = { client, secret, number: this.questions.size };
    this.questions.set(labelOf(question), question);
    return question;
  }

  async #sendLive(): Promise<void> {
    const { ample, tight, home } = this.clients;
    const kinds: Omit<Asked, 'number'>[] = [
      ...Array(4).fill({ client: ample, model: 'acme/big' }),
      { client: tight, model: 'acme/big' },
      { client: ample, model: 'small' },
      { client: ample, model: 'auto' },
      { client: ample, model: 'auto', secret: true },
      { client: ample, model: 'auto', hint: 'local' },
      { client: home, model: 'auto' },
    ];
    const sent: Promise<unknown>[] = [];
    while (!this.#stopped) {
      for (let left = Math.ceil(this.random() * BURST.most); left > 0; left--) {
        sent.push(this.ask({ ...kinds[Math.floor(this.random() * kinds.length)]!, stream: this.random() < 0.5 }));
      }
      await delay(BURST.everyMs);
    }
    await Promise.all(sent);
  }

  async #sendBatches(): Promise<void> {
    const client = this.clients.bulk;
    for (; !this.#stopped; await delay(250)) {
      const last = await this.batches
        .at(-1)
        ?.get()
        .catch(() => ({ status: 'unknown' }));
      if (last && last.status !== 'completed') continue;
      const questions = Array.from({ length: BATCH_LINES }, (_, n) => this.#question({ client, secret: n % 6 === 0 }));
      const lines = questions.map((question, n) => ({
        custom_id: labelOf(question),
        method: 'POST',
        url: '/v1/chat/completions',
        body: bodyOf(question, n % 2 ? 'acme/big' : 'auto'),
      }));
      await submit(this.gateway, lines, { client }).then(
        (batch) => this.batches.push({ ...batch, questions }),
        (error) => {
          const cause = error.cause?.cause?.code ?? error.message;
          if (cause !== 'ECONNREFUSED') this.batchRefusals.push(cause);
        },
      );
    }
  }
}
