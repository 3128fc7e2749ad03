import { calibrates } from '../calibration/sample.ts';
import { Forecaster } from '../calibration/scorer-file.ts';
import { excerpt } from '../classify/excerpt.ts';
import { type Labels, UNKNOWN_LABELS } from '../classify/labels.ts';
import type { Fleet } from '../fleet/fleet.ts';
import { StoredAnswers } from '../fleet/stored-answers.ts';
import { ToolLoops } from '../fleet/tool-loops.ts';
import { isLarge, scanLargeRequest } from '../large/requests.ts';
import { question, turnKey } from '../protocol/question.ts';
import { storedIds } from '../protocol/stored.ts';
import { findLocalModel } from '../routing/local-models.ts';
import { profileNamed } from '../routing/model-name.ts';
import { needsLabels } from '../routing/plan.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import { answersIn } from '../routing/tiers/cascade.ts';
import type { Answers } from '../routing/tiers/types.ts';
import type { Envelope, Plan } from '../routing/types.ts';
import { type Judge, TierPicker } from './tier-picker.ts';
import type { Job, Opening } from './types.ts';

type Asked = Pick<Job, 'id' | 'client' | 'config' | 'hint' | 'request' | 'signal' | 'trace'>;

/** What an earlier plan of the same request found out, so that no classifier or judge is asked twice. */
export interface Known {
  labels?: Labels;
  answers?: Answers;
}

export function knownFrom({ labels, tier }: Plan): Known {
  return { labels, answers: tier && answersIn(tier) };
}

/** Takes a request through the classifier and the router. */
export class Planner {
  readonly #fleet: Fleet;
  readonly #loops: ToolLoops;
  readonly #stored: StoredAnswers;
  readonly #tiers: TierPicker;
  readonly #forecaster: Forecaster;

  constructor(fleet: Fleet, dataDir: string) {
    this.#forecaster = new Forecaster(dataDir);
    this.#fleet = fleet;
    this.#tiers = new TierPicker(fleet);
    this.#loops = new ToolLoops(fleet.link.store);
    this.#stored = new StoredAnswers(fleet.link.store);
  }

  async envelope(job: Asked, { labels, answers }: Known = {}, judge?: Judge): Promise<Envelope> {
    const { id, client, config, hint, request } = job;
    const findings = isLarge(request.body)
      ? await scanLargeRequest(request, config)
      : findSecrets(request.json, config);
    job.trace?.stage('scan');
    const envelope: Envelope = { id, client: client.name, hint, facts: request.facts, findings };
    const profile = profileNamed(request.facts.model, config);
    const loop =
      profile && request.facts.inToolLoop ? await this.#loops.recall(client.name, turnKey(request)) : undefined;
    envelope.loopRoute = loop?.route;
    const named = request.conversation.storedIds;
    if (named) envelope.storedAt = await this.#stored.routeOf(client.name, named);
    // Calibration learns by label, also where no rule tests one yet.
    if (needsLabels(envelope, config) || (profile && calibrates(client))) {
      envelope.labels = labels ?? loop?.labels ?? (await this.#labels(job));
      job.trace?.stage('classify');
    }
    const local =
      profile?.usesForecast && findLocalModel(profile.local_model, config, this.#fleet.link.presence.census);
    if (local && envelope.labels) {
      envelope.forecast = await this.#forecaster.forecast(local.id, excerpt(question(request)), envelope.labels);
      job.trace?.stage('forecast');
    }
    if (profile?.usesTiers) envelope.tier = await this.#tiers.pick(job, envelope, judge, answers);
    if (envelope.tier) job.trace?.stage('tier');
    return envelope;
  }

  async plan(job: Asked, known?: Known, judge?: Judge): Promise<Plan> {
    return this.#fleet.router.call(await this.envelope(job, known, judge), job.signal);
  }

  /** Notes who answered a request that may start or continue a tool loop. */
  remember({ client, request }: Asked, { plan, route }: Opening): void {
    if (!request.facts.hasTools || plan.profile === undefined) return;
    this.#loops.remember(client.name, turnKey(request), { route: route.id, labels: plan.labels });
  }

  /** Notes where these bytes of an answer are stored, before the client can name them. */
  rememberStored({ client, request }: Asked, { route }: Opening, bytes: Buffer): void {
    this.#stored.remember(client.name, route.id, storedIds(request, route.dialect, bytes));
  }

  /** A fleet without a classifier still answers. */
  #labels({ request, signal }: Asked): Promise<Labels> {
    return this.#fleet.classifier.call(excerpt(question(request)), signal).catch(() => UNKNOWN_LABELS);
  }
}
