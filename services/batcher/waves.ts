import { randomBytes } from 'node:crypto';
import { type Lesson, recallAt, stakeAllowed } from '../../libs/batch/provider/economy.ts';
import { mayUseBatchApi } from '../../libs/batch/provider/offer.ts';
import { Refused } from '../../libs/batch/provider/relay.ts';
import { readJson } from '../../libs/batch/stored.ts';
import type { Reason } from '../../libs/batch/types.ts';
import { Routine } from '../../libs/common/routine.ts';
import { budgetSpent } from '../../libs/dispatch/quote.ts';
import type { Route } from '../../libs/routing/types.ts';
import { causeOf, warner } from '../../libs/telemetry/log.ts';
import type { Parts } from './sender.ts';
import type { Track } from './track.ts';
import { type Keeping, Wave } from './wave.ts';
import { type Candidate, WaveDraft } from './wave-draft.ts';
import type { WaveRecord } from './wave-record.ts';

const BEAT_MS = 250;
const MAX_WAVE_INPUTS = 50_000;
/** Less than the half that batches may hold, so that a client's other batches can still send lines live. */
const BUDGET_SHARE = 0.4;
/** A draft asks for whatever the budgets allow, up to this, and keeps what its lines need. */
const MOST_NANOS = 1e13;
/** Spilled lines come a few at a time, and are gathered for this part of the window. */
const GATHER_SHARE = 0.02;
const NO_SUCH_API = [400, 403, 404, 405, 413, 415, 422, 501];

/** Sends a batch's lines through providers' own batch APIs, and brings back what they do not answer in time. */
export class Waves {
  readonly #parts: Parts;
  readonly #keeping: Keeping;
  readonly #routine: Routine;
  readonly #open = new Set<Wave>();
  readonly #lessons: [route: string, Lesson][] = [];
  /** By route. 0 for one that takes no batches. */
  readonly #maxInputs = new Map<string, number>();
  #number = 0;
  #draftedAt = 0;
  #mayDraft = false;
  #drafting = false;
  #recalled = false;

  constructor(parts: Parts, keeping: Keeping) {
    this.#parts = parts;
    this.#keeping = keeping;
    this.#routine = new Routine(
      BEAT_MS,
      () => this.#pass(),
      warner(parts.host.log, "cannot use a provider's batch API"),
    );
  }

  get idle(): boolean {
    return this.#open.size === 0 && !this.#drafting;
  }

  get lines(): number {
    return this.#out().reduce((sum, { count }) => sum + count, 0);
  }

  troubles(): (Reason | undefined)[] {
    return [...this.#open].map((wave) => wave.trouble);
  }

  /** Takes up the waves of earlier holders of the lease, and returns the lines that are in them. */
  async recover(): Promise<Set<number>> {
    const { folder } = this.#keeping;
    const waves: Wave[] = [];
    for (const number of await folder.numbered('wave')) {
      const record = await readJson<WaveRecord>(folder.path(`wave.${number}`));
      this.#number = number;
      if (record?.lesson) this.#lessons.push([record.route.id, record.lesson]);
      if (record && record.stage !== 'done') waves.push(new Wave(this.#parts, this.#keeping, record));
    }
    for (const wave of waves) {
      if (!wave.isOut) wave.record.lines = [];
      this.#open.add(wave);
    }
    return new Set(this.#out().flatMap(({ lines }) => lines.map(([line]) => line)));
  }

  takes({ id, provider = '' }: Route): boolean {
    const { lines, yard } = this.#parts;
    return (
      this.#maxInputs.get(id) !== 0 && mayUseBatchApi(yard.config, lines.spec, provider) && !this.#isLate(provider)
    );
  }

  /** Allows the next pass to start waves. */
  advance(): void {
    this.#mayDraft = true;
  }

  recall(): void {
    this.#recalled = true;
    this.#routine.run();
  }

  stop(): Promise<void> {
    this.#mayDraft = false;
    return this.#routine.stop();
  }

  #out(route?: Route): WaveRecord[] {
    return [...this.#open].flatMap(({ isOut, record }) =>
      isOut && (!route || record.route.id === route.id) ? [record] : [],
    );
  }

  #isLate(provider: string): boolean {
    const { host, lines, log } = this.#parts;
    const left = lines.count - log.totals.succeeded - log.totals.failed;
    return Date.now() >= recallAt(lines.spec, left, host.fleet.link.presence.census.lanes.get(provider)?.slots ?? 0);
  }

  async #pass(): Promise<void> {
    for (const wave of this.#open) {
      const recall = this.#recalled || this.#isLate(wave.record.route.provider);
      const hurry = recall && !wave.cancelled && !wave.trouble;
      if (hurry || Date.now() >= wave.dueAt) await wave.step(recall).finally(() => this.#review(wave));
    }
    const mayDraft = this.#mayDraft && !this.#recalled;
    this.#mayDraft = false;
    const { yard } = this.#parts;
    for (const track of mayDraft ? yard.tracks('wave') : []) {
      const route = track.route as WaveRecord['route'];
      if (!this.takes(route)) track.moveAllTo(yard.trackFor(route, true));
      else if (this.#isReady(track)) await this.#start(track, route);
    }
  }

  /** Gives back the lines that a wave has let go of without a result. */
  #review(wave: Wave): void {
    const { lines, log, yard } = this.#parts;
    const { record, refused } = wave;
    const { route, lesson } = record;
    if (record.stage === 'done') this.#open.delete(wave);
    if (this.idle) this.#keeping.wake();
    if (wave.isOut || record.lines.length === 0) return;
    if (lesson) this.#lessons.push([route.id, lesson]);
    // A provider that has no room gets smaller waves, one at a time.
    if (refused) this.#maxInputs.set(route.id, refused === 'full' ? Math.floor(record.count / 2) : 0);
    const tried = record.remoteId !== undefined && !refused;
    const [live, again] = [yard.trackFor(route, true), yard.trackFor(route, false)];
    for (const [line] of record.lines.splice(0).filter(([line]) => !log.has(line))) {
      if (tried) lines.live[line] = 1;
      (tried ? live : again).push(line);
    }
    for (const track of yard.tracks('wave')) if (tried) track.release();
  }

  #isReady(track: Track): boolean {
    const { lines, yard } = this.#parts;
    const { createdAt, expiresAt } = lines.spec;
    if (track.heldUntil > Date.now() || yard.troubleOf(track) !== track.trouble) return false;
    if (track.queued >= MAX_WAVE_INPUTS) return true;
    const spilling =
      yard.tracks('send').some(({ spillable, route }) => spillable && !route?.provider) && lines.spills.includes(1);
    if (spilling && Date.now() - this.#draftedAt < (expiresAt - createdAt) * GATHER_SHARE) return false;
    return yard.tracks('sort').every((sorting) => sorting === yard.unsorted || sorting.trouble);
  }

  async #start(track: Track, route: WaveRecord['route']): Promise<void> {
    const { host, yard, memory } = this.#parts;
    const out = this.#out(route);
    const lessons = this.#lessons.flatMap(([id, lesson]) => (id === route.id ? [lesson] : []));
    const allowed = stakeAllowed(lessons, track.queued);
    const staked = allowed === 'live' ? 0 : allowed - out.reduce((sum, wave) => sum + wave.staked, 0);
    const limited = this.#maxInputs.has(route.id) && out.length > 0;
    // One draft at a time in the process, since each is held in memory.
    if (memory.drafting || limited || (allowed !== 'live' && staked <= 0)) return;
    const draft = new WaveDraft(this.#parts, track, allowed === 'live');
    memory.drafting = this.#drafting = true;
    try {
      const first = await draft.peek();
      if (first) await this.#send(track, draft, first, staked);
    } catch (error) {
      if (error instanceof Refused && NO_SUCH_API.includes(error.status)) {
        host.log.warn({ route: route.id, cause: error.message }, 'a provider takes no batch, so its lines go live');
        this.#maxInputs.set(route.id, 0);
      } else
        yard.hold(track, {
          code: 'provider_batch',
          message: `${route.provider} cannot be given a batch: ${causeOf(error)}.`,
        });
    } finally {
      draft.close();
      memory.drafting = this.#drafting = false;
    }
  }

  async #send(track: Track, draft: WaveDraft, { path, headers, ask }: Candidate, staked: number): Promise<void> {
    const { host, yard } = this.#parts;
    const route = track.route as WaveRecord['route'];
    const id = `wave${randomBytes(10).toString('hex')}`;
    const meters = ask.meters.map(({ name }) => name);
    const empty = { held: 0, count: 0, staked: 0, lines: [], rules: [] };
    const record: WaveRecord = {
      id,
      number: ++this.#number,
      stage: 'drafting',
      route,
      path,
      headers,
      meters,
      ...empty,
    };
    const wave = new Wave(this.#parts, this.#keeping, record);
    await wave.save();
    this.#open.add(wave);
    try {
      const most = Math.max(ask.least, MOST_NANOS);
      const verdict = await host.dispatcher().reservations.ask(id, { ...ask, most, share: BUDGET_SHARE });
      if (verdict.kind !== 'held') {
        await wave.discard();
        if (verdict.kind === 'wait') return track.wait();
        const { code, message } = budgetSpent(route, verdict.meter);
        yard.hold(track, { code, message });
        draft.close();
        return yard.unspill(track);
      }
      const inputs = this.#maxInputs.get(route.id) ?? MAX_WAVE_INPUTS;
      const texts = await draft.fill(record, wave.api, { nanos: verdict.nanos, inputs, staked });
      if (texts.length > 0) await wave.submit(texts);
      track.progressed();
      this.#draftedAt = Date.now();
    } finally {
      this.#review(wave);
    }
  }
}
