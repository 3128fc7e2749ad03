import type { FastifyInstance } from 'fastify';
import type { Settings } from '../config/settings.ts';
import type { Dispatcher } from '../dispatch/dispatcher.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { Log } from '../telemetry/log.ts';
import type { Metrics } from '../telemetry/metrics.ts';
import type { ManagedServer } from './managed-server.ts';

/** Something that is wrong. Only a `blocking` one makes the process unready. */
export interface Complaint {
  cause: string;
  blocking?: boolean;
}

/** What the roles of one process share. */
export interface Host {
  settings: Settings;
  fleet: Fleet;
  /** The owners in a process share one, as they share its holds and its journal. It is made at the first call. */
  dispatcher(): Dispatcher;
  log: Log;
  metrics: Metrics;
  listener: FastifyInstance;
  /** What `/ready` asks, by name. */
  checks: Map<string, () => Complaint | undefined>;
  /** Set where this process runs its local server itself. */
  managed?: ManagedServer;
  /** Tells the person who started the process what the set-up is doing. */
  report(line: string): void;
}

/** Finishes the work in hand, and stops. */
export type Stop = () => Promise<void>;

export type StartRole = (host: Host) => Promise<Stop>;
