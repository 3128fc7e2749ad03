import { dashboard, figure, lines, shares, stack } from './panels.ts';
import { added, agreed, percentiles, quantile, rate, share } from './promql.ts';

const LIVE = 'requests_total{class="live"}';
const LIVE_DURATION = 'request_duration_seconds_bucket{class="live"}';
const LINES = 'requests_total{class="batch"}';
const USD = 'currencyUSD';

const traffic = dashboard('traffic', 'traffic and latency', [
  figure({ title: 'Live requests', unit: 'reqps', queries: { requests: rate(LIVE) } }),
  figure({
    title: 'Server errors',
    description: 'Live requests that ended with a status of 500 or more, after every fallback.',
    unit: 'percentunit',
    alarms: [0.01, 0.05],
    queries: { errors: share(rate('requests_total{class="live",status=~"5.."}'), rate(LIVE)) },
  }),
  figure({ title: 'Latency, p95', unit: 's', queries: { p95: quantile(0.95, LIVE_DURATION) } }),
  figure({ title: 'In flight', unit: 'short', queries: { requests: added('live_requests') } }),
  stack({ title: 'Live requests by client', unit: 'reqps', queries: { '{{client}}': rate(LIVE, 'client') } }),
  stack({
    title: 'Live requests by status',
    description: '499 means that the caller left. Refused requests never reached routing: a wrong key or a bad body.',
    unit: 'reqps',
    queries: { '{{status}}': rate(LIVE, 'status'), '{{status}}, refused': rate('refused_requests_total', 'status') },
  }),
  lines({ title: 'Time to the last byte', unit: 's', queries: percentiles(LIVE_DURATION) }),
  lines({ title: "Time to a stream's first content", unit: 's', queries: percentiles('first_content_seconds_bucket') }),
  lines({
    title: 'CPU by process',
    description: 'A process that nears 100% of a core needs another copy beside it.',
    unit: 'percentunit',
    queries: { '{{service}} {{instance}}': rate('process_cpu_seconds_total', 'service, instance') },
  }),
  lines({
    title: 'Memory by process',
    unit: 'bytes',
    queries: { '{{service}} {{instance}}': agreed('process_resident_memory_bytes', 'service, instance') },
  }),
]);

const budgetUsed = (period: string): Record<string, string> => {
  const used = (whose: string, by?: string): string =>
    `${agreed(`${whose}_spent_usd{period="${period}"}`, by)} / (${agreed(`${whose}_budget_usd{period="${period}"}`, by)} > 0)`;
  return { 'all clients': used('total'), '{{client}}': used('client', 'client') };
};

const cost = dashboard('cost', 'cost', [
  figure({ title: 'Spent today (UTC)', unit: USD, queries: { spent: agreed('total_spent_usd{period="day"}') } }),
  figure({ title: 'Spent this month', unit: USD, queries: { spent: agreed('total_spent_usd{period="month"}') } }),
  figure({
    title: 'Saved this month (estimate)',
    description: 'What the same tokens would have cost on the strongest provider route, less what they did cost.',
    unit: USD,
    queries: { saved: agreed('saving_usd{period="month"}') },
  }),
  figure({
    title: 'On hold',
    description: 'The worst case of the paid calls in flight.',
    unit: USD,
    queries: { held: added('held_usd') },
  }),
  shares({ title: 'Daily budgets used', alarms: [0.8, 0.95], queries: budgetUsed('day') }),
  shares({ title: 'Monthly budgets used', alarms: [0.8, 0.95], queries: budgetUsed('month') }),
  stack({
    title: 'Spend an hour by client',
    unit: USD,
    queries: { '{{client}}': `3600 * ${rate('spend_usd_total', 'client')}` },
  }),
  stack({
    title: 'Spend an hour by provider',
    unit: USD,
    queries: { '{{lane}}': `3600 * ${rate('spend_usd_total', 'lane')}` },
  }),
  stack({
    title: 'Paid tokens a second',
    unit: 'short',
    queries: { '{{kind}}': rate('tokens_total{lane!~"local/.*"}', 'kind') },
  }),
  lines({
    title: 'Answer cache hits',
    unit: 'percentunit',
    queries: {
      '{{client}}': share(rate('answer_cache_total{result="hit"}', 'client'), rate('answer_cache_total', 'client')),
    },
  }),
]);

const nodes = dashboard('nodes', 'nodes and lanes', [
  figure({ title: 'Nodes up', unit: 'short', queries: { nodes: `sum(${agreed('node_up', 'node')})` } }),
  figure({ title: 'Local slots in use', unit: 'short', queries: { slots: added('node_slots_busy') } }),
  figure({ title: 'Waiting', unit: 'short', queries: { requests: added('lane_waiting_requests') } }),
  figure({ title: 'Longest wait', unit: 's', queries: { wait: agreed('lane_oldest_wait_seconds') } }),
  stack({ title: 'Waiting by lane', unit: 'short', queries: { '{{lane}}': added('lane_waiting_requests', 'lane') } }),
  lines({
    title: 'Wait for a slot, p95',
    description: 'For a provider, this includes the wait for a hold on the budget.',
    unit: 's',
    queries: { '{{lane}}': quantile(0.95, 'attempt_wait_seconds_bucket', 'lane') },
  }),
  lines({
    title: 'Slots in use by node',
    unit: 'percentunit',
    queries: {
      '{{node}} {{model}}': `${added('node_slots_busy', 'node, model')} / (${added('node_slots', 'node, model')} > 0)`,
    },
  }),
  stack({
    title: 'Loaded models',
    unit: 'short',
    queries: { '{{node}} {{model}}': `${agreed('node_model_loaded', 'node, model')} == 1` },
  }),
  lines({
    title: 'Model loads a minute',
    description: 'Each load stops a node for seconds.',
    unit: 'short',
    queries: { '{{node}}': `60 * ${rate('node_swaps_total', 'node')}` },
  }),
  lines({
    title: "Prompt tokens from the node's cache",
    unit: 'percentunit',
    queries: {
      '{{node}}': share(
        rate('node_prompt_tokens_total{cache="hit"}', 'node'),
        rate('node_prompt_tokens_total', 'node'),
      ),
    },
  }),
  stack({
    title: 'Output tokens a second',
    unit: 'short',
    span: 8,
    queries: { '{{lane}}': rate('tokens_total{kind="output"}', 'lane') },
  }),
  lines({
    title: 'Time to answer, p95',
    unit: 's',
    span: 8,
    queries: { '{{lane}}': quantile(0.95, 'answer_duration_seconds_bucket', 'lane') },
  }),
  stack({
    title: 'Attempts without an answer',
    description: 'The request may still have been answered by a retry or a fallback.',
    unit: 'reqps',
    span: 8,
    queries: { '{{lane}} {{result}}': rate('attempts_total{result!~"answered|unsent"}', 'lane, result') },
  }),
]);

const batches = dashboard('batches', 'batches', [
  figure({ title: 'Open', unit: 'short', queries: { batches: added('batches{state="open"}') } }),
  figure({
    title: 'Stalled',
    description: 'No line can go on. The console says why.',
    unit: 'short',
    alarms: [1, 3],
    queries: { batches: added('batches{state="stalled"}') },
  }),
  figure({ title: 'Lines left', unit: 'short', queries: { lines: added('batch_lines_left') } }),
  figure({
    title: 'Time left at this pace',
    description: "Lines in a provider's batch API come back all at once, and have no pace.",
    unit: 's',
    queries: { time: `${added('batch_lines_left')} / (${rate(LINES)} > 0)` },
  }),
  lines({ title: 'Backlog', unit: 'short', span: 24, queries: { 'lines left': added('batch_lines_left') } }),
  stack({ title: 'Lines by client', unit: 'reqps', queries: { '{{client}}': rate(LINES, 'client') } }),
  stack({
    title: 'Lines by status',
    description: 'A line that is tried again counts again.',
    unit: 'reqps',
    queries: { '{{status}}': rate(LINES, 'status') },
  }),
]);

const routing = dashboard('routing', 'routing quality', [
  lines({
    title: 'Answered locally',
    unit: 'percentunit',
    queries: {
      'local share': share(
        rate('attempts_total{result="answered",lane=~"local/.*"}'),
        rate('attempts_total{result="answered"}'),
      ),
    },
  }),
  shares({
    title: "Local answers as good as the provider's",
    description: "By the calibration's judge. The console shows how many samples stand behind each.",
    queries: {
      '{{model}}: {{task}}, {{difficulty}}': agreed('calibration_local_ok_ratio', 'model, task, difficulty'),
    },
  }),
  stack({
    title: 'Decisions by rule',
    unit: 'reqps',
    queries: { '{{profile}}: {{rule}} {{tier}}': rate('plans_total{profile!=""}', 'profile, rule, tier') },
  }),
  stack({
    title: 'Labels',
    unit: 'reqps',
    queries: { '{{task}}, {{difficulty}}': rate('labels_total', 'task, difficulty') },
  }),
  stack({
    title: 'Routes that a filter removed',
    unit: 'reqps',
    span: 8,
    queries: { '{{filter}}': rate('routes_removed_total', 'filter') },
  }),
  stack({
    title: 'Requests with a secret',
    unit: 'reqps',
    span: 8,
    queries: { '{{client}}': rate('sensitive_requests_total', 'client') },
  }),
  stack({
    title: 'Calibration samples',
    unit: 'short',
    span: 8,
    queries: { '{{state}}': agreed('calibration_samples', 'state') },
  }),
]);

/** By the name of each one's file. */
export const DASHBOARDS = { traffic, cost, nodes, batches, routing };
