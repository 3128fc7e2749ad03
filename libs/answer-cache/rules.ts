import { createHash, hash } from 'node:crypto';
import type { Job, Outcome } from '../dispatch/types.ts';
import { perConfig } from '../routing/per-config.ts';

/** In any of the protocols. Inside an answer's own text the quotes would be escaped. */
const CUT_OFF =
  /"(?:finish_reason|stop_reason|status)"\s*:\s*"(?:length|max_tokens|model_context_window_exceeded|content_filter|refusal|pause_turn|incomplete|failed|error|abort)"/;

/** What a model's name stands for. When that changes, earlier answers are no longer found. */
const routingOf = perConfig((config) => {
  const upstreams = Object.entries(config.providers).map(([name, { base_url }]) => [name, base_url]);
  return { digest: hash('sha256', JSON.stringify([config.profiles, config.aliases, config.tiers, upstreams])) };
});

/** Names a request's answer within its client's cache. Undefined if the request is to pass the cache by. */
export function answerKey({ client, config, hint, request, marks }: Job): string | undefined {
  // The same words about stored state, or about what is at a URL, need not be the same request.
  if (marks?.cache === 'bypass' || request.facts.pointsElsewhere) return undefined;
  const asker = [client.key_sha256, client.policy, client.models, client.cache?.ttl_seconds];
  const context = JSON.stringify([asker, routingOf(config).digest, hint, request.path, request.headers]);
  return createHash('sha256').update(context).update(request.body).digest('base64url');
}

export function isWorthKeeping({ opening, setback }: Outcome, bytes: Buffer): boolean {
  if (setback || opening?.head.status !== 200 || opening.cutToTokens !== undefined) return false;
  // A local stand-in's answer would outlive the outage that called for it, and costs nothing to get again.
  const { route, plan } = opening;
  if (route.provider === undefined && route.id !== plan.routes[0]?.id) return false;
  return !CUT_OFF.test(bytes.toString('latin1'));
}
