import { abortable, sleep } from '../common/abortable.ts';
import type { Job, Opening, Outcome, Sink } from '../dispatch/types.ts';
import { AnswerStore } from '../fleet/answer-store.ts';
import type { Link } from '../fleet/link.ts';
import { warner } from '../telemetry/log.ts';
import { answerKey, isWorthKeeping } from './rules.ts';

const MAX_ANSWER_BYTES = 8 * 2 ** 20;
const POLL_MS = 100;

/** An answer as the client got it: for a stream, all of its events. */
interface Answer {
  opening: Opening;
  bytes: Buffer;
}

/** Gets the answer from a model. */
type Ask = (sink: Sink) => Promise<Outcome>;

type Landing = Answer | 'none' | 'abandoned';

interface Result {
  outcome: Outcome;
  answer?: Answer;
}

const hit = (answer: Answer): Outcome => ({ ...answer, attempts: [], cache: 'hit' });

function encode({ opening: { plan, route, head }, bytes }: Answer): Buffer {
  const opening: Opening = { plan: { ...plan, routes: [], removed: [], whenSpent: undefined }, route, head };
  return Buffer.concat([Buffer.from(`${JSON.stringify(opening)}\n`), bytes]);
}

function decode(entry: Buffer): Answer {
  const end = entry.indexOf('\n');
  return { opening: JSON.parse(entry.toString('utf8', 0, end)), bytes: entry.subarray(end + 1) };
}

/**
 * Answers a request that its client has made before. Of identical requests in flight, one leads and the others wait for
 * its whole answer, so that its caller's leaving cannot break theirs: another then leads. If the answer is not one to
 * keep, they all ask for themselves. Without Redis every request is a miss.
 */
export class AnswerCache {
  readonly #store: AnswerStore;
  readonly #warn: (error: unknown) => undefined;
  readonly #flights = new Map<string, Promise<Landing>>();

  constructor(link: Link) {
    const warn = warner(link.log, 'cannot use the answer cache');
    this.#warn = (error) => void warn(error);
    this.#store = new AnswerStore(link, this.#warn);
  }

  async serve(job: Job, sink: Sink, ask: Ask): Promise<Outcome> {
    const key = answerKey(job);
    if (key === undefined) return ask(sink);
    if (job.marks?.cache === 'refresh') return (await this.#fetch(job, key, sink, ask)).outcome;

    // By class too, or a live request could wait for a batch line that is far back in its lane.
    const flightName = `${job.client.name}:${job.class}:${key}`;
    for (let flight = this.#flights.get(flightName); flight; flight = this.#flights.get(flightName)) {
      const landed = await abortable<Landing>(job.signal, (resolve) => {
        flight.then(resolve);
        return () => undefined;
      });
      if (landed === 'none') return (await this.#fetch(job, key, sink, ask)).outcome;
      if (landed !== 'abandoned') return hit(landed);
    }
    const leading = this.#lead(job, key, flightName, sink, ask).finally(() => this.#flights.delete(flightName));
    this.#flights.set(
      flightName,
      leading.then(
        ({ answer }) => answer ?? (job.signal.aborted ? 'abandoned' : 'none'),
        () => 'abandoned',
      ),
    );
    return (await leading).outcome;
  }

  async #lead(job: Job, key: string, flightName: string, sink: Sink, ask: Ask): Promise<Result> {
    for (;;) {
      const found = await this.#store.find(job.client.name, key, flightName).catch(this.#warn);
      if (found?.kind === 'answer') {
        const answer = decode(found.entry);
        return { outcome: hit(answer), answer };
      }
      if (found?.kind !== 'in flight') return this.#fetch(job, key, sink, ask).finally(found?.land);
      await sleep(POLL_MS, job.signal);
    }
  }

  async #fetch({ client }: Job, key: string, sink: Sink, ask: Ask): Promise<Result> {
    const chunks: Buffer[] = [];
    let size = 0;
    const keep = (bytes: Buffer): void => {
      size += bytes.length;
      if (size <= MAX_ANSWER_BYTES) chunks.push(bytes);
    };
    const outcome = await ask((opening, bytes, delivered) => {
      keep(bytes);
      sink(opening, bytes, delivered);
    });
    outcome.cache = 'miss';
    if (outcome.bytes) keep(outcome.bytes);
    const bytes = Buffer.concat(chunks);
    if (!outcome.opening || !client.cache || size > MAX_ANSWER_BYTES || !isWorthKeeping(outcome, bytes))
      return { outcome };

    const answer = { opening: outcome.opening, bytes };
    // Not awaited: one connection keeps commands in order, so this process's next look-up finds it.
    this.#store.keep(client.name, key, encode(answer), client.cache).catch(this.#warn);
    return { outcome, answer };
  }
}
