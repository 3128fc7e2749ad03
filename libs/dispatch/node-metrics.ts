import type { SeatUse } from '../scheduling/node-pool.ts';
import type { Metrics } from '../telemetry/metrics.ts';

const LABELS = ['node', 'model'] as const;

/** The scheduler exports these, because a node has only an outbound connection and Prometheus may not reach it. */
export function exportNodeMetrics(metrics: Metrics, seats: () => SeatUse[]): void {
  const each = (field: 'slots' | 'busySlots' | 'loads') => () =>
    seats().map((seat) => [{ node: seat.node, model: seat.model }, seat[field]] as const);
  metrics.gauge('node_slots', 'Calls that a node can run at once on a model.', LABELS, each('slots'));
  metrics.gauge('node_slots_busy', 'Those of them that are taken.', LABELS, each('busySlots'));
  metrics.total('node_swaps', 'Loads of a model that calls have caused.', LABELS, each('loads'));
  metrics.total(
    'node_prompt_tokens',
    "Prompt tokens, by whether the node's cache had them.",
    [...LABELS, 'cache'],
    () =>
      seats().flatMap(({ node, model, promptTokens, cachedTokens }) => [
        [{ node, model, cache: 'hit' }, cachedTokens] as const,
        [{ node, model, cache: 'miss' }, promptTokens - cachedTokens] as const,
      ]),
  );
}
