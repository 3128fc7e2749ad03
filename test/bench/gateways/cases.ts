export const STREAM_CHUNKS = 500;
export const ANSWER_WORDS = 20;

export interface Case {
  title: string;
  /** What requests.lua sends. `batch` is a file of small requests, which a peer is sent live. */
  shape: 'small' | 'agent' | 'stream' | 'batch';
  connections: number;
  /** A peer has no `auto`, and is asked for its named model. */
  model: 'named' | 'auto' | 'translated';
  split?: true;
  measure: 'requests/s' | 'chunks/s' | 'median ms';
}

const small = { shape: 'small', connections: 64, model: 'named', measure: 'requests/s' } as const;
const stream = { shape: 'stream', connections: 16, measure: 'chunks/s' } as const;

export const CASES: Record<string, Case> = {
  agent: { ...small, title: 'Agent turns, 120 KB', shape: 'agent', connections: 16 },
  small: { ...small, title: '2 KB, named model' },
  auto: { ...small, title: '2 KB, `auto`', model: 'auto' },
  single: { ...small, title: '2 KB, one at a time', connections: 1, measure: 'median ms' },
  stream: { ...stream, title: 'Streams, same protocol', model: 'named' },
  translated: { ...stream, title: 'Streams, translated', model: 'translated' },
  batch: { ...small, title: 'Batch, named model', shape: 'batch' },
  'batch-auto': { ...small, title: 'Batch, `auto`', shape: 'batch', model: 'auto' },
  split: { ...small, title: '2 KB, one process per role', split: true },
};
