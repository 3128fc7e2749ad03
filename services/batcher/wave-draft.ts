import { oneLine } from '../../libs/batch/line.ts';
import type { BatchApi } from '../../libs/batch/provider/api.ts';
import { isCacheAtStake, reuseOf } from '../../libs/batch/provider/economy.ts';
import { priceFactor } from '../../libs/batch/provider/offer.ts';
import { quote } from '../../libs/dispatch/quote.ts';
import type { Ask } from '../../libs/fleet/ledger-store.ts';
import type { Nanos } from '../../libs/pricing/types.ts';
import { openExchange } from '../../libs/protocol/exchange.ts';
import type { Plan, Route } from '../../libs/routing/types.ts';
import type { Parts } from './sender.ts';
import type { Track } from './track.ts';
import type { WaveRecord } from './wave-record.ts';

/** Well within both providers' limits, and small enough to hold in memory. */
const MAX_WAVE_BYTES = 24 * 2 ** 20;
const READ_AT_ONCE = { lines: 256, bytes: 2 ** 20 };

export interface Candidate {
  line: number;
  plan: Plan;
  path: string;
  headers: Record<string, string>;
  body: string;
  staked: boolean;
  /** How much of a provider's limit on requests it uses. OpenAI counts each text to embed. */
  inputs: number;
  ask: Ask;
}

export interface Room {
  nanos: Nanos;
  inputs: number;
  staked: number;
}

/** Takes the next lines off a provider's track, as the provider is to get them. */
export class WaveDraft {
  readonly #parts: Parts;
  readonly #track: Track;
  readonly #stakeGoesLive: boolean;
  readonly #passedOver: number[] = [];
  /** In reverse order. */
  #ahead: Candidate[] = [];

  constructor(parts: Parts, track: Track, stakeGoesLive: boolean) {
    this.#parts = parts;
    this.#track = track;
    this.#stakeGoesLive = stakeGoesLive;
  }

  async peek(): Promise<Candidate | undefined> {
    while (this.#ahead.length === 0 && this.#track.queued > 0) await this.#readAhead();
    return this.#ahead.at(-1);
  }

  /** Adds lines to the record while they fit, and returns their texts. */
  async fill(wave: WaveRecord, api: BatchApi, room: Room): Promise<string[]> {
    const texts: string[] = [];
    let [bytes, inputs] = [0, 0];
    for (let next = await this.peek(); next; next = await this.peek()) {
      const { line, plan, body, ask, staked } = next;
      bytes += Buffer.byteLength(body);
      inputs += next.inputs;
      const full = texts.length > 0 && (bytes > MAX_WAVE_BYTES || inputs > room.inputs);
      if (full || wave.held + ask.most > room.nanos || (staked && wave.staked >= room.staked)) break;
      this.#ahead.pop();
      if (next.path !== wave.path || JSON.stringify(next.headers) !== JSON.stringify(wave.headers)) {
        // A wave has one endpoint and one API version. The line waits for the next.
        this.#passedOver.push(line);
        continue;
      }
      const known = wave.rules.findIndex(({ profile, rule }) => profile === plan.profile && rule === plan.rule);
      wave.lines.push([line, known < 0 ? wave.rules.push({ profile: plan.profile, rule: plan.rule }) - 1 : known]);
      wave.held += ask.most;
      wave.staked += Number(staked);
      wave.count = texts.push(api.line(`${wave.id}-${line}`, oneLine(body)));
    }
    return texts;
  }

  /** Puts back what was read and not used. */
  close(): void {
    for (const { line } of this.#ahead.splice(0)) this.#track.pushFirst(line);
    for (const line of this.#passedOver.splice(0).reverse()) this.#track.pushFirst(line);
  }

  async #readAhead(): Promise<void> {
    const { lines } = this.#parts;
    const track = this.#track;
    const taken: number[] = [];
    for (let bytes = 0; track.queued > 0 && taken.length < READ_AT_ONCE.lines && bytes < READ_AT_ONCE.bytes; ) {
      taken.push(track.shift() as number);
      bytes += lines.bytesOf(taken.at(-1) as number);
    }
    const loading = lines.load(taken);
    const outcomes = await Promise.allSettled(
      taken.map(async (line, at) => this.#prepare(line, (await loading)[at] as Buffer)),
    );
    for (const [at, outcome] of [...outcomes.entries()].reverse()) {
      if (outcome.status === 'rejected') track.pushFirst(taken[at] as number);
      else if (outcome.value) this.#ahead.push(outcome.value);
    }
    const failed = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failed) throw failed.reason;
  }

  /** The line is planned anew, so that privacy is decided under the configuration of this moment. */
  async #prepare(line: number, bytes: Buffer): Promise<Candidate | undefined> {
    const { lines, yard } = this.#parts;
    const job = lines.job(line, lines.parse(bytes), yard.config);
    const plan = await yard.plan(line, job, this.#track);
    if (!plan) return undefined;
    const route = plan.routes[0];
    const reuse = route && reuseOf(job.request, lines.index.sharedTokens[line] as number, route.dialect);
    const staked = isCacheAtStake(reuse);
    if (!route?.provider || bytes.length > MAX_WAVE_BYTES || (staked && this.#stakeGoesLive)) {
      lines.live[line] = 1;
      yard.trackFor(this.#track.route as Route, true).push(line);
      return undefined;
    }
    const { ask, budgeted } = quote(job, route.provider, route);
    const { dialect, model, sampling, maxOutputTokens } = route;
    const { path, headers, body } = openExchange(job.request, {
      dialect,
      model,
      sampling,
      maxOutputTokens,
      budgeted,
      ...reuse?.target,
    });
    const most = Math.ceil(ask.most * priceFactor(job.config, route.provider));
    const { input } = job.request.json;
    const inputs = job.request.facts.protocol === 'embeddings' && Array.isArray(input) ? input.length : 1;
    return { line, plan, path, headers, body: body.toString(), staked, inputs, ask: { ...ask, least: most, most } };
  }
}
