import { readFileSync } from 'node:fs';
import type { SimulatedNode } from '../../upstreams/node.ts';
import { chat, run, type Send, straightTo, sum, through, withGateway, withNodes } from './load.ts';

/** A trace's block of 512 tokens becomes one of the node's blocks of 16. */
const SCALE = 32;
const BLOCK_CHARS = 64;
const TURNS = 24;
const CHAT_ROWS = 3000;
const PREFILL_TOKEN_MS = 0.1;
const NODE = {
  preload: ['small'],
  slots: 4,
  cacheBlocks: 2048,
  context: 131_072,
  prefillTokenMs: PREFILL_TOKEN_MS,
  tokenMs: 8,
  script: ({ json }: { json: any }) => ({ tokens: json.max_tokens }),
};

interface Row {
  conversation?: string;
  output_length: number;
  hash_ids: number[];
}

/** An agent's turns follow each other with no pause. A row of the chat trace stands alone. */
function conversationsOf(file: string): Row[][] {
  const rows: Row[] = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  if (!rows[0]!.conversation) return rows.slice(0, CHAT_ROWS).map((row) => [row]);
  const names = new Set(rows.map(({ conversation }) => conversation));
  return [...names].map((name) => rows.filter(({ conversation }) => conversation === name).slice(0, TURNS));
}

function bodyOf({ hash_ids, output_length }: Row) {
  const text = hash_ids.map((id) => `block ${id} `.padEnd(BLOCK_CHARS, '.')).join('');
  return chat('small', text, { max_tokens: Math.ceil((output_length + 1) / SCALE) });
}

async function measure(conversations: Row[][], send: Send, nodes: SimulatedNode[]) {
  let outstanding = 0;
  let longestIdleMs = 0;
  const idleSince = new Map<SimulatedNode, number>();
  const sampler = setInterval(() => {
    const waiting = outstanding > sum(nodes, ({ counters }) => counters.busySlots);
    for (const node of nodes) {
      if (!waiting || node.counters.busySlots > 0) idleSince.delete(node);
      else if (!idleSince.has(node)) idleSince.set(node, performance.now());
      else longestIdleMs = Math.max(longestIdleMs, performance.now() - idleSince.get(node)!);
    }
  }, 2);
  const { seconds, failed } = await run(conversations, 32, async (turns) => {
    outstanding++;
    const statuses: number[] = [];
    for (const turn of turns) statuses.push(await send(bodyOf(turn)));
    outstanding--;
    return Math.max(...statuses);
  });
  clearInterval(sampler);
  return { prefilledTokens: sum(nodes, ({ counters }) => counters.prefilledTokens), seconds, longestIdleMs, failed };
}

export async function prefixes(redisUrl: string, file: string) {
  const conversations = conversationsOf(file);
  const rows = conversations.flat();
  const turnout = await withNodes(4, NODE, (nodes) =>
    withGateway({ redisUrl, nodes }, (gateway) => measure(conversations, through(gateway), nodes)),
  );
  const baseline = await withNodes(4, NODE, (nodes) => measure(conversations, straightTo(nodes), nodes));
  const meanPrefillMs = (sum(rows, (row) => row.hash_ids.length * 16) / rows.length) * PREFILL_TOKEN_MS;
  return {
    requests: rows.length,
    share: turnout.prefilledTokens / baseline.prefilledTokens,
    meanPrefillMs,
    turnout,
    baseline,
  };
}
