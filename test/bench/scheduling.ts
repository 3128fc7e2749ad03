// The scheduling workloads, against simulated upstreams. The baseline is the same load sent straight to the same
// upstreams, round robin, by a client that retries a 429.
// Usage: npx tsx test/bench/scheduling.ts [--traces DIR] [--answer-ms MS] [WORKLOAD...]
// MS is the length of an answer in the swap workloads.
// DIR holds coding-agent.jsonl and mooncake-conversation.jsonl; docs/scheduling.md says where they come from.
import { parseArgs } from 'node:util';
import { fairness, starvation, swaps } from './scheduling/lanes.ts';
import { prefixes } from './scheduling/prefixes.ts';
import { limits, providerCache } from './scheduling/providers.ts';
import { scale } from './scheduling/scale.ts';
import { runWorkloads } from './workloads.ts';

const { values, positionals } = parseArgs({
  options: { traces: { type: 'string' }, 'answer-ms': { type: 'string', default: '100' } },
  allowPositionals: true,
});
const answerMs = Number(values['answer-ms']);
const THREE_NODES = { nodes: 3, requests: 1200, answerMs };
const ONE_NODE = { nodes: 1, requests: 400, answerMs };

await runWorkloads(positionals, {
  'swaps-3': (url) => swaps(THREE_NODES, url),
  'swaps-3-baseline': () => swaps(THREE_NODES),
  'swaps-1': (url) => swaps(ONE_NODE, url),
  'swaps-1-baseline': () => swaps(ONE_NODE),
  starvation,
  fairness,
  ...(values.traces && {
    agents: (url: string) => prefixes(url, `${values.traces}/coding-agent.jsonl`),
    chat: (url: string) => prefixes(url, `${values.traces}/mooncake-conversation.jsonl`),
  }),
  'provider-cache': providerCache,
  limits,
  scale,
});
