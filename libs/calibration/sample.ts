import { join } from 'node:path';
import type { Labels } from '../classify/labels.ts';
import type { Client } from '../config/schemas/clients.ts';
import type { Usage } from '../pricing/types.ts';
import type { JsonObject } from '../protocol/json/values.ts';
import type { Protocol } from '../protocol/types.ts';

export const SEED_CLIENT = '@seed';
export const MAX_ATTEMPTS = 3;
/** The folder can hold prompts and answers. */
export const FILE_MODE = 0o600;

export const calibrationPath = (dataDir: string, ...parts: string[]): string => join(dataDir, 'calibration', ...parts);

export const calibrates = (client: Client): boolean => client.calibrate && client.policy === 'hybrid';

export type SideName = 'local' | 'provider';
export type Winner = SideName | 'tie';

/** Whom a request's outcome tells about. */
export interface Subject extends Labels {
  /** The request's. */
  id: string;
  time: number;
  client: string;
  local_model: string;
  served?: SideName;
}

export interface Side {
  route: string;
  latency_ms: number;
  cost_usd: number;
  /** The answer breaks the request's JSON schema. */
  broken?: boolean;
}

export interface Sample extends Subject {
  profile: string;
  /** An excerpt, for the scorer. */
  question: string;
  /** Of the request. */
  bytes: number;
  /** How many requests it stands for, and the tokens of one. Absent for a seed. */
  traffic?: { weight: number; usage: Usage };
  local?: Side;
  provider?: Side;
  /** Both sides gave the same answer, which is a tie. */
  alike?: boolean;
  /** The judge's, with the local answer first and then with it second. */
  opinions: { judge: string; winner: Winner }[];
  attempts: number;
  last_error?: string;
}

/** The bulk of a sample, which stays on disk until it is compared. */
export interface Texts {
  protocol: Protocol;
  request: JsonObject;
  local?: string;
  provider?: string;
}

export interface StoredSample extends Sample {
  texts: Texts;
}

/** What a client said of an answer. */
export interface Report extends Subject {
  /** From 0 to 1. */
  score: number;
}

/** Undefined until it is known. A judge that contradicts itself has seen no difference. */
export function winnerOf({ local, provider, alike, opinions: [first, second] }: Sample): Winner | undefined {
  if (local?.broken) return provider?.broken ? 'tie' : 'provider';
  if (local && provider?.broken) return 'local';
  if (alike) return 'tie';
  return first && second && (first.winner === second.winner ? first.winner : 'tie');
}

export const sampleFile = ({ id }: Subject): string => `${encodeURIComponent(id)}.json`;
