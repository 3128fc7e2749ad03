import type { Config } from '../config/config.ts';
import { dialRoute } from '../config/provider-routes.ts';
import { dialPoint, type Point, thinned } from '../outcomes/curve.ts';
import { findLocalModel } from '../routing/local-models.ts';
import type { FleetView } from '../routing/types.ts';
import { priceOf } from './routes.ts';
import type { Summary } from './summary.ts';
import { monthlyUsd } from './traffic.ts';

const SHOWN_STEPS = 50;

interface Setting {
  provider_share: number;
  quality: number;
  /** At the mean cost of a request. Absent if the route has no price. */
  monthly_usd?: number;
}

/** What each position of a profile's quality dial would bring, whether or not it has one. */
export interface Dial {
  profile: string;
  local_model: string;
  route?: string;
  outcomes: number;
  /** The profile's `quality`, and the point of the curve that it picks. */
  quality?: number;
  chosen?: Setting;
  curve: Setting[];
}

export function dialsOf({ curves, traffic }: Summary, config: Config, fleet: FleetView, now: number): Dial[] {
  return Object.entries(config.profiles).flatMap(([name, profile]) => {
    const model = findLocalModel(profile.local_model, config, fleet)?.id;
    const found = curves.find(({ local_model }) => local_model === model);
    if (!found) return [];
    const { local_model, outcomes, points } = found;
    const { quality } = profile;
    const route = dialRoute(profile, config);
    const price = route ? priceOf(route, config) : undefined;
    const allUsd = price && monthlyUsd(traffic, { profile: name }, price, now);
    const setting = (point: Point): Setting => ({
      provider_share: point.share,
      quality: point.quality,
      monthly_usd: allUsd && allUsd * point.share,
    });
    const chosen = quality === undefined ? undefined : setting(dialPoint(points, quality));
    return {
      profile: name,
      local_model,
      route,
      outcomes,
      quality,
      chosen,
      curve: thinned(points, SHOWN_STEPS).map(setting),
    };
  });
}
