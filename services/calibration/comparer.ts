import { answerOf, type Said } from '../../libs/calibration/answer-of.ts';
import { JUDGE_TOKENS, judgeRequest, readOpinion } from '../../libs/calibration/judge.ts';
import { compareRoute, judgeRoute, priceOf } from '../../libs/calibration/routes.ts';
import {
  calibrates,
  type Sample,
  SEED_CLIENT,
  type SideName,
  type StoredSample,
} from '../../libs/calibration/sample.ts';
import { sideOf } from '../../libs/calibration/sampler.ts';
import type { Config } from '../../libs/config/config.ts';
import { internalClient } from '../../libs/config/internal-clients.ts';
import { own } from '../../libs/config/own.ts';
import { isProviderRoute } from '../../libs/config/provider-routes.ts';
import { ownCall } from '../../libs/dispatch/own-call.ts';
import type { Attempted, Setback } from '../../libs/dispatch/types.ts';
import type { Host } from '../../libs/host/host.ts';
import { utcDay } from '../../libs/pricing/meters.ts';
import type { JsonObject } from '../../libs/protocol/json/values.ts';
import type { Protocol } from '../../libs/protocol/types.ts';
import { WIRES } from '../../libs/protocol/wires.ts';
import { findDestination } from '../../libs/routing/destination.ts';
import { findSecrets } from '../../libs/routing/secrets/scan.ts';

const ANSWER_TOKENS = 8192;
/** After this long, the samples that need no local answer get their turn. */
const SLOT_WAIT_MS = 15_000;
const RUN_MS = 600_000;
const SPENT_REST_MS = 600_000;
const BROKEN_REST_MS = 30_000;
const BUSY_REST_MS = 1000;
/** How one step of a comparison ended. Only `failed` counts against the sample. */
export type Step =
  | { kind: 'done'; sample: StoredSample }
  | { kind: 'failed'; reason: string }
  | { kind: 'postponed' }
  | { kind: 'private' };

interface Rest {
  reason: string;
  until: number;
  /** A budget that is too small for one request may still pay for a shorter one. */
  fromBytes: number;
}

type Asked = Exclude<Step, { kind: 'done' }> | { kind: 'answered'; said: Said; attempted: Attempted };

/** Whether the configuration, as it now is, lets a sample's texts leave the machine. */
export function mayLeave({ client, texts }: StoredSample, config: Config): boolean {
  if (client !== SEED_CLIENT && !config.clients.some((known) => known.name === client && calibrates(known)))
    return false;
  return [texts.request, { text: texts.local }, { text: texts.provider }].every(
    (part) => findSecrets(part, config).length === 0,
  );
}

/** Takes a sample one call further: the local answer, the provider's, the judge, the judge again. */
export class Comparer {
  readonly #host: Host;
  readonly #rests = new Map<string, Rest>();

  constructor(host: Host) {
    this.#host = host;
  }

  /** After a change of the configuration, what was in the way may be gone. */
  wake(): void {
    this.#rests.clear();
  }

  /** Why the sample cannot be finished just now. No answer is bought for a judge that cannot be asked. */
  obstacle(sample: Sample): string | undefined {
    if (!this.#host.fleet.link.config.required.clients.some(calibrates)) return 'No client has calibrate: true.';
    const routes = this.#routes(sample);
    if (!routes) return 'No provider with a price is listed or routed to, so there is nothing to compare with.';
    const needed = [
      ...(sample.local ? [] : [routes.local]),
      ...(sample.provider ? [] : [routes.provider]),
      routes.judge,
    ];
    return needed.map((route) => this.#obstacleOn(route, sample.bytes)).find(Boolean);
  }

  async step(sample: StoredSample, signal: AbortSignal): Promise<Step> {
    const routes = this.#routes(sample);
    if (!routes || this.obstacle(sample)) return { kind: 'postponed' };
    if (!mayLeave(sample, this.#host.fleet.link.config.required)) return { kind: 'private' };
    const missing = (['local', 'provider'] as const).find((side) => !sample[side]);
    return missing ? this.#answer(sample, missing, routes[missing], signal) : this.#judge(sample, routes.judge, signal);
  }

  #routes({ local_model, profile }: Sample): Record<SideName | 'judge', string> | undefined {
    const config = this.#host.fleet.link.config.required;
    const local = `local/${local_model}`;
    const provider = compareRoute(profile, config);
    const judge = judgeRoute(config);
    if (!provider || !judge || !isProviderRoute(provider, config)) return undefined;
    return { local, provider, judge: judge === 'local' ? local : (own(config.aliases, judge) ?? judge) };
  }

  #obstacleOn(name: string, bytes: number): string | undefined {
    const { config: published, presence } = this.#host.fleet.link;
    const config = published.required;
    const rest = this.#rests.get(name);
    if (rest && Date.now() < rest.until && bytes >= rest.fromBytes) return rest.reason;
    const route = findDestination(name, config, presence.census)?.route;
    if (!route || !presence.census.lanes.has(route.provider ?? route.id)) return `No executor serves ${name}.`;
    if (!route.provider) return undefined;
    if (config.calibration.daily_usd === 0) return 'calibration.daily_usd is 0, which stops all provider calls.';
    return priceOf(name, config) ? undefined : `${name} has no price, which the calibration budget needs.`;
  }

  async #answer(sample: StoredSample, side: SideName, route: string, signal: AbortSignal): Promise<Step> {
    const { stream, stream_options, background, store, ...request } = sample.texts.request;
    const { protocol } = sample.texts;
    // The Responses API keeps a request unless it is told not to.
    const json = protocol === 'responses' ? { ...request, store: false } : request;
    const asked = await this.#ask(sample, route, { protocol, json, maxOutputTokens: ANSWER_TOKENS }, signal);
    if (asked.kind !== 'answered') return asked;
    const { said, attempted } = asked;
    // A local answer that never ends is judged as it is. Left out, it would flatter its model.
    if (side === 'provider' && said.cut && (attempted.usage?.output ?? 0) >= ANSWER_TOKENS) {
      return { kind: 'failed', reason: `The answer of ${route} is longer than ${ANSWER_TOKENS} tokens.` };
    }
    const texts = { ...sample.texts, [side]: said.text };
    const alike = texts.local?.trim() === texts.provider?.trim() && said.text.trim() !== '';
    return { kind: 'done', sample: { ...sample, [side]: sideOf(attempted, said.broken), alike, texts } };
  }

  async #judge(sample: StoredSample, route: string, signal: AbortSignal): Promise<Step> {
    const { protocol, request, local = '', provider = '' } = sample.texts;
    const localFirst = sample.opinions.length === 0;
    const conversation = WIRES[protocol].readRequest(request, '');
    const json = localFirst ? judgeRequest(conversation, local, provider) : judgeRequest(conversation, provider, local);
    const asked = await this.#ask(sample, route, { protocol: 'chat', json, maxOutputTokens: JUDGE_TOKENS }, signal);
    if (asked.kind !== 'answered') return asked;
    const winner = !asked.said.cut && readOpinion(asked.said.text, localFirst, JSON.stringify(sample.texts));
    if (!winner) return { kind: 'failed', reason: `The reply of the judge ${route} holds no verdict.` };
    return {
      kind: 'done',
      sample: { ...sample, opinions: [...sample.opinions, { judge: asked.attempted.record.route, winner }] },
    };
  }

  async #ask(
    sample: Sample,
    route: string,
    call: { protocol: Protocol; json: JsonObject; maxOutputTokens: number },
    signal: AbortSignal,
  ): Promise<Asked> {
    const { daily_usd } = this.#host.fleet.link.config.required.calibration;
    const { request, bytes, setback, attempts } = await ownCall(this.#host, {
      ...call,
      json: { ...call.json, model: route },
      client: internalClient('@calibration', daily_usd),
      class: 'calibration',
      waitMs: SLOT_WAIT_MS,
      runMs: RUN_MS,
      signal,
    });
    if (setback) return signal.aborted ? { kind: 'postponed' } : this.#afterSetback(sample, route, setback);
    return { kind: 'answered', said: answerOf(request, bytes as Buffer), attempted: attempts.at(-1) as Attempted };
  }

  #afterSetback({ bytes }: Sample, route: string, { kind, problem }: Setback): Asked {
    if (problem.code === 'provider_forbidden') return { kind: 'private' };
    const reason = problem.message;
    const failed = { kind: 'failed', reason } as const;
    if (kind === 'unfit' || kind === 'rejected' || (kind === 'stopped' && problem.code !== 'no_free_slot'))
      return failed;
    const now = Date.now();
    if (kind === 'spent') {
      const until = Math.min(now + SPENT_REST_MS, Date.parse(utcDay(now + 86_400_000)));
      this.#rests.set(route, { reason, until, fromBytes: bytes / 2 });
    } else {
      const broken = kind === 'unavailable' || kind === 'denied' || kind === 'rate_limited' || kind === 'paused';
      this.#rests.set(route, { reason, until: now + (broken ? BROKEN_REST_MS : BUSY_REST_MS), fromBytes: 0 });
    }
    // It may be this very request that the server breaks on.
    return kind === 'unavailable' ? failed : { kind: 'postponed' };
  }
}
