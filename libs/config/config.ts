import type { ClassifierSettings, Example } from '../classify/labels.ts';
import type { TierConfig } from '../routing/tiers/spec.ts';
import type { CatalogModels } from './schemas/catalog.ts';
import type { Budget, Client } from './schemas/clients.ts';
import type { ModelEntry } from './schemas/models.ts';
import type { CalibrationSettings, Profile } from './schemas/profiles.ts';
import type { Provider } from './schemas/providers.ts';
import type { SchedulingSettings } from './schemas/scheduling.ts';

/**
 * The whole configuration, as plain JSON with its defaults filled in. It is published through Redis, so it never holds
 * a key. Read its records with `own()`.
 */
export interface Config {
  /** Includes the built-in clients. One without `key_sha256` is off. */
  clients: Client[];
  /** Of the whole fleet. */
  budget?: Budget;
  providers: Record<string, Provider>;
  profiles: Record<string, Profile>;
  /** Chains are already followed, so a target is never an alias. */
  aliases: Record<string, string>;
  sensitive_words: string[];
  /** Fingerprints of findings that may go to a provider. */
  allowed_secrets: string[];
  fingerprint_salt: string;
  classifier: ClassifierSettings;
  calibration: CalibrationSettings;
  scheduling?: SchedulingSettings;
  optimizer?: { daily_usd?: number };
  examples: Example[];
  models: ModelEntry[];
  /** By the name that the provider has in `providers`. */
  catalog: Record<string, CatalogModels>;
  /** Absent if the folder has no file for the tiers. Read it with `tierConfigOf()`. */
  tiers?: TierConfig;
  admin_key_sha256?: string;
  /** Set while no folder has ever been valid. What it lacks is not gone, so nothing stored may end for that reason. */
  standIn?: true;
  /** The names that the operator has paused, which `control` adds. Absent while there are none. */
  paused?: Record<'client' | 'provider' | 'node', string[]>;
}
