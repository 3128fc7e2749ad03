import { shown } from '../config/issue.ts';
import { own } from '../config/own.ts';
import type { Environment } from '../config/settings.ts';
import { type Fields, isFields } from '../config-writer/merge-patch.ts';

/** What an import has to say of one setting. It never quotes a key. */
export interface Note {
  where: string;
  what: string;
}

export interface Reading {
  env: Environment;
  lost: Note[];
  changed: Note[];
}

export const variableNamedBy = (value: unknown): string | undefined =>
  typeof value === 'string' ? /^os\.environ\/(.+)$/.exec(value)?.[1] : undefined;

/** One map of LiteLLM's file. It knows which fields were taken, so that none is dropped in silence. */
export class Section {
  readonly path: string;
  readonly #reading: Reading;
  readonly #left: Map<string, unknown>;

  constructor(path: string, value: unknown, reading: Reading) {
    this.path = path;
    this.#reading = reading;
    this.#left = new Map(Object.entries(isFields(value) ? value : {}).filter(([, field]) => field !== null));
  }

  has(name: string): boolean {
    return this.#left.has(name);
  }

  /** The value as it is written. */
  take(name: string): unknown {
    const value = this.#left.get(name);
    this.#left.delete(name);
    return value;
  }

  /** With `os.environ/NAME` looked up. */
  text(name: string): string | undefined {
    const value = this.take(name);
    const variable = variableNamedBy(value);
    if (variable === undefined) return value === undefined ? undefined : String(value);
    return own(this.#reading.env, variable) || this.lose(`${shown(variable)} is not set here`, name);
  }

  /** At least 0. YAML 1.1, which LiteLLM reads, allows `20_000`. */
  number(name: string): number | undefined {
    const text = this.text(name);
    const value = Number(text?.replaceAll('_', ''));
    if (text === undefined || (Number.isFinite(value) && value >= 0)) return text === undefined ? undefined : value;
    return this.lose('it is not a number of 0 or more', name);
  }

  list(name: string): unknown[] {
    const value = this.take(name) ?? [];
    return Array.isArray(value) ? value : [value];
  }

  map(name: string): Fields {
    const value = this.take(name) ?? {};
    return (isFields(value) ? value : this.lose('it is not a map', name)) ?? {};
  }

  section(name: string, defaults?: Fields): Section {
    return new Section(this.#where(name), { ...defaults, ...this.map(name) }, this.#reading);
  }

  lose(what: string, name?: string): undefined {
    this.#reading.lost.push({ where: this.#where(name), what });
  }

  change(what: string, name?: string): void {
    this.#reading.changed.push({ where: this.#where(name), what });
  }

  /** Reports the fields that nobody took. */
  close(): void {
    for (const name of this.#left.keys()) this.lose(adviceOn(name), shown(name));
  }

  #where(name: string | undefined): string {
    return [this.path, name].filter(Boolean).join('.');
  }
}

const ADVICE: readonly [RegExp, string][] = [
  [/retr(y|ies)|cooldown|allowed_fails/, 'Turnout has retry rules of its own'],
  [/routing_strategy|^weight$/, "a group's deployments are tried in order, not balanced"],
  [/drop_params/, 'a field that a route cannot take is always dropped, and reported in X-Sibyl-Dropped'],
  [/redis/, 'set REDIS_URL'],
  [/database|store_model_in_db/, "models, keys and teams in LiteLLM's database are not read"],
  [/callback|alerting/, 'see /metrics and the decision log'],
  [/budget/, 'a budget belongs to the fleet, a client or a conversation: see turnout clients set'],
  [/max_parallel_requests/, 'set limits.concurrency on a client'],
  [/api_version/, "Azure's v1 API takes none"],
  [/^(temperature|top_p|max_tokens|reasoning_effort|thinking)$/, 'send it in the request'],
];

const adviceOn = (name: string): string =>
  ADVICE.find(([pattern]) => pattern.test(name))?.[1] ?? 'Turnout has no such setting';
