import type { Dialect, Protocol, RequestFacts } from './types.ts';
import { WIRES } from './wires.ts';

const NATIVE: Record<Dialect['kind'], readonly Protocol[]> = {
  local: ['chat', 'completions', 'embeddings', 'other'],
  compatible: ['chat', 'completions', 'embeddings'],
  openai: ['chat', 'responses', 'completions', 'embeddings'],
  anthropic: ['messages'],
};

export function speaks(dialect: Dialect, protocol: Protocol): boolean {
  return NATIVE[dialect.kind].includes(protocol) || (dialect.speaks?.includes(protocol) ?? false);
}

/** The protocol that a request is translated into when an upstream does not speak the client's. */
export function commonProtocol(dialect: Dialect): 'chat' | 'messages' {
  return dialect.kind === 'anthropic' ? 'messages' : 'chat';
}

/** Why this kind of upstream cannot honour the request without changing its meaning. */
export function obstacle(facts: RequestFacts, dialect: Dialect): string | undefined {
  if (speaks(dialect, facts.protocol)) return undefined;
  const { name, chat } = WIRES[facts.protocol];
  if (!chat) return `it does not serve ${name}`;
  const barrier = facts.barriers?.[dialect.kind];
  return barrier && `it does not speak ${name}, and a translation cannot carry ${barrier}`;
}
