import { pickTier } from './pipeline.ts';
import { compileRouter, type Router } from './router.ts';
import { SHIPPED_SPEC } from './shipped.ts';
import { requireSpec } from './spec.ts';
import type { RouteOptions, TierDecision } from './types.ts';

export type { RouterFile } from '../../config/schemas/router.ts';
export { adviseTtl, type CacheTtl } from './ttl.ts';
export type { Answers, Layer, RouteOptions, Step, TierDecision } from './types.ts';

export interface Options extends RouteOptions {
  /** A parsed router.json. It is checked and compiled at its first use, so later changes to it are not seen. */
  spec?: object;
  /** A parsed router.local.json, likewise. */
  overlay?: object;
}

const NO_OVERLAY = {};
const routers = new WeakMap<object, WeakMap<object, Router>>();

function routerOf(spec = SHIPPED_SPEC as object, overlay: object = NO_OVERLAY): Router {
  let router = routers.get(spec)?.get(overlay);
  if (!router) {
    router = compileRouter(requireSpec(spec, overlay === NO_OVERLAY ? undefined : overlay));
    routers.set(spec, (routers.get(spec) ?? new WeakMap()).set(overlay, router));
  }
  return router;
}

/** Picks the cheapest tier that can do a task well. It does no I/O, and throws on a bad spec or a misspelt tier. */
export function route(task: string, options: Options = {}): TierDecision {
  return pickTier(routerOf(options.spec, options.overlay), task, options);
}
