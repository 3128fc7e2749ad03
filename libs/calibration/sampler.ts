import { excerpt } from '../classify/excerpt.ts';
import { UNKNOWN_LABELS } from '../classify/labels.ts';
import { inTurn } from '../common/in-turn.ts';
import { writeWhole } from '../common/write-whole.ts';
import type { Attempted, Job, Outcome, Sink } from '../dispatch/types.ts';
import { Feedback } from '../fleet/feedback.ts';
import type { Link } from '../fleet/link.ts';
import { toUsd } from '../pricing/money.ts';
import { question } from '../protocol/question.ts';
import { BROKEN_SCHEMA } from '../protocol/reply/verify.ts';
import { WIRES } from '../protocol/wires.ts';
import { findLocalModel } from '../routing/local-models.ts';
import { profileNamed } from '../routing/model-name.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import { warner } from '../telemetry/log.ts';
import { answerOf } from './answer-of.ts';
import { calibrationPath, FILE_MODE, type Side, type StoredSample, type Subject, sampleFile } from './sample.ts';

const MAX_REQUEST_BYTES = 256 * 1024;
/** A stream spends some 200 bytes on each token. */
const MAX_ANSWER_BYTES = 4 * 2 ** 20;
const MAX_UNWRITTEN = 500;

export function sideOf({ record, nanos = 0 }: Attempted, broken: boolean): Side {
  return { route: record.route, latency_ms: record.took_ms, cost_usd: toUsd(nanos), broken: broken || undefined };
}

/** Whether a second model could answer it, and a judge of texts could compare the two answers. */
function isComparable({ request: { facts, conversation, body }, hint }: Job): boolean {
  if (body.length > MAX_REQUEST_BYTES) return false;
  const plain = !facts.hasTools && !facts.pointsElsewhere && !facts.surcharge && facts.choices === 1;
  const allText = conversation.turns.every(({ parts }) =>
    parts.every(({ type }) => type === 'text' || type === 'reasoning'),
  );
  return hint !== 'local' && plain && allText && WIRES[facts.protocol].chat !== undefined;
}

const brokeSchema = ({ record, setback }: Attempted): boolean =>
  record.route.startsWith('local/') && setback?.problem.code === BROKEN_SCHEMA.problem.code;

/** The owner's part of calibration: it notes each answer for feedback, and keeps a sample of them. */
export class Sampler {
  readonly #link: Link;
  readonly #dataDir: string;
  readonly #feedback: Feedback;
  readonly #warn: (error: unknown) => void;
  readonly #inTurn = inTurn();
  #unwritten = 0;

  constructor(link: Link, dataDir: string) {
    this.#link = link;
    this.#dataDir = dataDir;
    this.#feedback = new Feedback(link.store);
    this.#warn = warner(link.log, 'cannot keep a calibration sample');
  }

  /** For a request of a client that calibrates. `serve` answers it through the sink that it is given. */
  async watch(job: Job, sink: Sink, serve: (sink: Sink) => Outcome | Promise<Outcome>): Promise<Outcome> {
    let streamed = this.#chooses(job) ? ([] as Buffer[]) : undefined;
    let size = 0;
    const keeping: Sink = (opening, bytes, delivered) => {
      size += bytes.length;
      if (size > MAX_ANSWER_BYTES) streamed = undefined;
      streamed?.push(bytes);
      sink(opening, bytes, delivered);
    };
    const outcome = await serve(streamed ? keeping : sink);
    this.#take(job, outcome, streamed);
    return outcome;
  }

  /** The same for an answer that is there already. */
  note(job: Job, outcome: Outcome): void {
    this.#take(job, outcome, this.#chooses(job) ? [] : undefined);
  }

  close(): Promise<void> {
    return this.#inTurn(async () => undefined);
  }

  /** Without the role, nobody would compare a sample or delete it. */
  #chooses(job: Job): boolean {
    const attended = this.#link.presence.census.roles.has('calibration');
    return attended && Math.random() < job.config.calibration.sample_rate && isComparable(job);
  }

  /** `streamed` is absent for a request that is not to be a sample. */
  #take(job: Job, outcome: Outcome, streamed: Buffer[] | undefined): void {
    const subject = this.#subjectOf(job, outcome);
    if (!subject) return;
    this.#feedback.expect(subject);
    const { bytes = Buffer.alloc(0) } = outcome;
    if (!streamed || bytes.length > MAX_ANSWER_BYTES || this.#unwritten >= MAX_UNWRITTEN) return;
    this.#unwritten++;
    this.#inTurn(() => this.#keep(job, outcome, subject, Buffer.concat([...streamed, bytes])))
      .catch(this.#warn)
      .finally(() => this.#unwritten--);
  }

  #subjectOf(
    { id, startedAt, client, config, request }: Job,
    { opening, setback, cache, attempts }: Outcome,
  ): Subject | undefined {
    const profile = profileNamed(request.facts.model, config);
    if (!profile || !opening || setback || cache === 'hit') return undefined;
    const { provider, model } = opening.route;
    const passedOver = attempts.find(brokeSchema)?.record.route.slice('local/'.length);
    const local_model = provider
      ? (passedOver ?? findLocalModel(profile.local_model, config, this.#link.presence.census)?.id)
      : model;
    if (local_model === undefined) return undefined;
    const { task, difficulty } = opening.plan.labels ?? UNKNOWN_LABELS;
    return {
      id,
      time: startedAt,
      client: client.name,
      task,
      difficulty,
      local_model,
      served: provider ? 'provider' : 'local',
    };
  }

  async #keep(
    { request, config }: Job,
    { opening, attempts }: Outcome,
    subject: Subject,
    bytes: Buffer,
  ): Promise<void> {
    const { text, broken, cut } = answerOf(request, bytes);
    const served = subject.served ?? 'local';
    const last = attempts.at(-1) as Attempted;
    // An answer that a budget cut short says nothing about its model, and a provider's empty one is no yardstick.
    if ((cut && opening?.cutToTokens !== undefined) || (served === 'provider' && text.trim() === '')) return;
    if (findSecrets(request.json, config).length > 0 || findSecrets({ text }, config).length > 0) return;
    const failed = attempts.find(brokeSchema);
    const sample: StoredSample = {
      ...subject,
      profile: profileNamed(request.facts.model, config)?.name ?? '',
      question: excerpt(question(request)),
      bytes: request.body.length,
      traffic: last.usage && { weight: 1 / config.calibration.sample_rate, usage: last.usage },
      local: failed && sideOf(failed, true),
      [served]: sideOf(last, broken),
      opinions: [],
      attempts: 0,
      texts: { protocol: request.facts.protocol, request: request.json, [served]: text },
    };
    await writeWhole(calibrationPath(this.#dataDir, 'incoming', sampleFile(sample)), JSON.stringify(sample), FILE_MODE);
  }
}
