import type { Dialect, Protocol, RequestFacts } from './types.ts';

const NATIVE: Record<Dialect['kind'], readonly Protocol[]> = {
  local: ['chat', 'completions', 'embeddings', 'other'],
  compatible: ['chat', 'completions', 'embeddings'],
  openai: ['chat', 'responses', 'completions', 'embeddings'],
  anthropic: ['messages'],
};

const NAMES: Record<Protocol, string> = {
  chat: 'Chat Completions',
  responses: 'Responses',
  messages: 'Messages',
  completions: 'legacy Completions',
  embeddings: 'Embeddings',
  other: 'this endpoint',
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
  const { protocol } = facts;
  if (speaks(dialect, protocol)) return undefined;
  if (protocol !== 'chat' && protocol !== 'responses' && protocol !== 'messages') {
    return `it does not serve ${NAMES[protocol]}`;
  }
  const spoken = commonProtocol(dialect);
  const barrier = facts.barriers?.[spoken];
  return barrier && `it is spoken to in ${NAMES[spoken]}, which cannot carry ${barrier}`;
}
