import type { Point } from '../outcomes/curve.ts';
import type { Findings } from './proposals.ts';
import { readStored } from './store.ts';

export const SUMMARY_FILE = 'summary.json';

export interface Status {
  time: string;
  state: 'idle' | 'busy' | 'waiting' | 'error';
  reason?: string;
}

export interface Curve {
  local_model: string;
  outcomes: number;
  points: Point[];
}

/** What the worker knows, as it leaves it for `control`. It holds no text. */
export interface Summary extends Findings {
  samples: number;
  pending: number;
  judged: number;
  failed: number;
  oldest?: string;
  status?: Status;
  curves: Curve[];
}

const EMPTY: Summary = { samples: 0, pending: 0, judged: 0, failed: 0, cells: [], traffic: [], curves: [] };

export async function readSummary(dataDir: string): Promise<Summary> {
  return { ...EMPTY, ...(await readStored<Summary>(dataDir, SUMMARY_FILE)) };
}
