import type { ResultLog } from '../../libs/batch/result-log.ts';
import { steer } from '../../libs/batch/steer.ts';
import type { Reason } from '../../libs/batch/types.ts';
import type { Config } from '../../libs/config/config.ts';
import { knownFrom } from '../../libs/dispatch/planner.ts';
import type { Job } from '../../libs/dispatch/types.ts';
import { laneOf } from '../../libs/fleet/advert.ts';
import type { Host } from '../../libs/host/host.ts';
import { profileNamed } from '../../libs/routing/model-name.ts';
import type { Plan, Route } from '../../libs/routing/types.ts';
import type { Lines } from './lines.ts';
import { Track, type TrackKind } from './track.ts';

const LONGEST_HOLD_MS = 30_000;

/** Sorts a batch's lines onto tracks, one for each route, so that every model has its own lines at hand. */
export class Yard {
  readonly #host: Host;
  readonly #lines: Lines;
  readonly #log: ResultLog;
  readonly #tracks = new Map<string, Track>();
  readonly #longestHoldMs: number;
  /** Whether lines for this route go through its provider's batch API just now. */
  takesWaves: (route: Route) => boolean = () => false;

  constructor(host: Host, lines: Lines, log: ResultLog) {
    this.#host = host;
    this.#lines = lines;
    this.#log = log;
    this.#longestHoldMs = Math.min(LONGEST_HOLD_MS, (lines.spec.expiresAt - lines.spec.createdAt) / 20);
  }

  get config(): Config {
    return this.#host.fleet.link.config.required;
  }

  /** Takes in every line that has no result and is not `elsewhere`. */
  fill(elsewhere: ReadonlySet<number>): void {
    const { models, order } = this.#lines.index;
    let at = 0;
    for (const [model, count] of models) {
      const track = this.#track('sort', `for ${model}`);
      track.named = !profileNamed(model, this.config);
      for (const line of order.subarray(at, at + count)) {
        if (!this.#log.has(line) && !elsewhere.has(line)) track.push(line);
      }
      at += count;
    }
  }

  /** Those that have lines. */
  tracks(kind?: TrackKind): Track[] {
    return [...this.#tracks.values()].filter((track) => track.left > 0 && (!kind || track.kind === kind));
  }

  /** For lines whose route is to be decided anew. */
  get unsorted(): Track {
    return this.#track('sort', 'again');
  }

  slots({ route }: Track): number {
    return (route && this.#host.fleet.link.presence.census.lanes.get(laneOf(route))?.slots) ?? 0;
  }

  hold(track: Track, trouble: Reason): void {
    const advice =
      trouble.code === 'budget_exceeded' ? ' A line is quoted at its worst case, which a lower max_tokens lowers.' : '';
    track.hold({ code: trouble.code, message: trouble.message + advice }, this.#longestHoldMs);
  }

  /** Sends the lines that spilled onto a track back to their local models. */
  unspill(track: Track): void {
    const { spills } = this.#lines;
    if (!spills.includes(1)) return;
    const queue = new Track('sort');
    track.moveAllTo(queue);
    for (const line of queue.takeLast(queue.queued)) {
      (spills[line] ? this.unsorted : track).push(line);
      this.#lines.keepLocal(line);
    }
  }

  /** Something has changed that may have ended the trouble. */
  releaseAll(): void {
    for (const track of this.#tracks.values()) track.release();
  }

  /**
   * Plans a line that has left `from`. Returns the plan if the line belongs there, is refused, or `goesOn` at once as
   * a line of its own track. Otherwise the line has been put where it belongs.
   */
  async plan(line: number, job: Job, from: Track, goesOn?: (home: Track) => boolean): Promise<Plan | undefined> {
    const lines = this.#lines;
    const planned = await this.#host.dispatcher().planLine(job, lines.knownOf(line), (nanos) => lines.owe(line, nanos));
    lines.keepKnown(line, knownFrom(planned));
    const spills = lines.spills[line] === 1;
    const nodeMayReturn = planned.refusal !== undefined && this.#nodeMayReturn(job.request.facts.model, from);
    const plan = steer(planned, { config: job.config, spills, nodeMayReturn });
    const route = 'wait' in plan ? undefined : plan.routes[0];
    if (!('wait' in plan) && !route) return plan;

    const home = route
      ? this.trackFor(route, lines.live[line] === 1)
      : this.#track('unserved', job.request.facts.model);
    home.spillable ||= planned.routes.some(({ provider }) => provider);
    if (!route?.provider) lines.keepLocal(line);
    if ('wait' in plan) this.hold(home, plan.wait);
    else if (home === from) return plan;
    if (home !== from) from.progressed();
    if (!('wait' in plan) && !from.named && goesOn?.(home)) return plan;
    if (lines.stays[line] && route) home.pushFirst(line);
    else home.push(line);
    if (from.named) from.moveAllTo(home);
    return undefined;
  }

  trackFor(route: Route, live: boolean): Track {
    const kind = route.provider !== undefined && !live && this.takesWaves(route) ? 'wave' : 'send';
    return this.#track(kind, route.id, route);
  }

  /** Why a track's lines are not moving, if they are not. */
  troubleOf(track: Track): Reason | undefined {
    const { route, trouble } = track;
    const { paused } = this.config;
    if (paused?.client.includes(this.#lines.spec.client) || paused?.provider.includes(route?.provider ?? '')) {
      return { code: 'paused_by_operator', message: 'The operator has paused the client or its provider.' };
    }
    if (!route || this.slots(track) > 0) return trouble;
    return { code: 'not_served', message: `No ${route.provider ? 'executor' : 'node'} serves ${route.id} just now.` };
  }

  #track(kind: TrackKind, name: string, route?: Route): Track {
    const key = `${kind} ${name}`;
    const track = this.#tracks.get(key) ?? new Track(kind, route);
    this.#tracks.set(key, track);
    return track;
  }

  #nodeMayReturn(model: string, from: Track): boolean {
    const { census } = this.#host.fleet.link.presence;
    const id = `local/${model.replace(/^local\//, '')}`;
    const wasServed = from.route !== undefined || id in this.#log.totals.routes || this.#tracks.has(`send ${id}`);
    return wasServed || census.outages.length > 0 || census.lanes.size === 0;
  }
}
