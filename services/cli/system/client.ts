import type { Command } from 'commander';
import { readKeyFile } from '../../../libs/config/folder.ts';
import { readSettings, urlOf } from '../../../libs/config/settings.ts';

const TIMEOUT_MS = 120_000;

export interface SystemFlags {
  url?: string;
  data?: string;
  json?: boolean;
}

export const urlInEnvironment = (): string | undefined => process.env.TURNOUT_API_URL || process.env.SIBYL_API_URL;

/** Adds the options that say where the System API is. */
export function withSystemOptions(command: Command): Command {
  return command
    .option('--url <url>', 'a process with the control role (default: TURNOUT_API_URL, else http://127.0.0.1:8080)')
    .option('--data <dir>', 'the data folder, which holds the admin key');
}

/** A name as one step of a path. A URL drops `.` and `..` however they are encoded, and would reach another route. */
export function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not a valid name.`);
  return encodeURIComponent(name);
}

/** The System API, as a command calls it. A refusal is thrown as an error with the API's words. */
export class SystemClient {
  /** Without `/system`. */
  readonly url: string;
  readonly #keyFile: string;

  constructor({ url, data }: SystemFlags) {
    const { listen, keyFiles } = readSettings({ data }, process.env);
    const given = url || urlInEnvironment() || urlOf(listen);
    this.url = (given.includes('://') ? given : `http://${given}`).replace(/(\/system)?\/*$/, '');
    this.#keyFile = keyFiles.admin;
  }

  get<T>(path: string, query: Record<string, string | number | undefined> = {}): Promise<T> {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return this.call('GET', given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path);
  }

  /** `path` is under /system, and each name in it is a `segment`. */
  async call<T>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await fetch(`${this.url}/system${path}`, {
      method,
      headers: { authorization: `Bearer ${await this.#key()}`, 'content-type': 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      const cause = error.cause?.code ?? error.cause?.message ?? error.name;
      throw new Error(`Cannot reach ${this.url} (${cause}). Start Turnout, or name its address with --url.`);
    });
    if (response.status === 204) return undefined as T;
    const answer = (await response.json().catch(() => undefined)) as { error?: unknown } | undefined;
    if (response.ok && answer !== undefined) return answer as T;
    if (typeof answer?.error === 'string' && !('statusCode' in answer)) throw new Error(answer.error);
    throw new Error(
      `${this.url} answered ${response.status}, and not as the System API. Does it run the control role?`,
    );
  }

  async #key(): Promise<string> {
    const key = process.env.TURNOUT_API_KEY?.trim() || (await readKeyFile(this.#keyFile));
    if (key && /[^ -~]/.test(key)) throw new Error('The admin key holds a second line or a character outside ASCII.');
    if (key) return key;
    throw new Error(`There is no admin key in ${this.#keyFile}. Use --data, TURNOUT_API_KEY_FILE or TURNOUT_API_KEY.`);
  }
}
