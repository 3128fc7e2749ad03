import { existsSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { packagePath } from '../common/package-path.ts';

export interface Flags {
  config?: string;
  data?: string;
  listen?: string;
  managed?: boolean;
  name?: string;
  models?: string[];
}

/** A node whose llama-swap this process configures and runs. */
export interface ManagedSettings {
  name: string;
  /** Downloads go into the first. */
  modelDirs: [string, ...string[]];
  sysfs: string;
  hfTokenFile?: string;
}

/** The local server that this process's executor stands beside. */
export interface NodeSettings {
  name: string;
  url: string;
  key?: string;
  /** Calls at once for each model, where the server does not say or says wrong. */
  slots?: number;
  starter?: boolean;
}

/** What one process is told by its flags and environment, as opposed to the configuration that the fleet shares. */
export interface Settings {
  configDir: string;
  dataDir: string;
  /** Downloaded models and what is derived from them; one folder for each user. */
  cacheDir: string;
  /** Programs that the set-up installs. */
  programsDir: string;
  keyFiles: { admin: string; default: string; openWebui: string };
  listen: { host: string; port: number };
  logLevel: string;
  redisUrl?: string;
  redisPrefix: string;
  embeddingModelDir?: string;
  hfEndpoint: string;
  /** Where prices are downloaded from. Absent if they are not. */
  modelsDevUrl?: string;
  openWebUiUrl?: string;
  /** The most disk that compressed decisions take. */
  decisionArchiveBytes: number;
  node?: NodeSettings;
  managed?: ManagedSettings;
  /** Whether to run the starter model when there is no other. */
  starter: boolean;
  /** The longest that a live request may take, waits included. */
  requestTimeoutMs: number;
  /** How long a stream's headers wait for its first content, and the gap between keep-alives after that. */
  keepAliveMs: number;
  /** How long a process may go unheard before the fleet counts it as dead. */
  leaseMs: number;
  /** How long running requests get to finish at shutdown. */
  drainMs: number;
}

export type Environment = Readonly<Record<string, string | undefined>>;

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];

function parseListen(address: string): Settings['listen'] {
  const [, host, port] = /^(?:\[?(.*?)\]?:)?(\d{1,5})$/.exec(address) ?? [];
  if (port === undefined || Number(port) > 65535) {
    throw new Error(`Cannot listen on "${address}": write HOST:PORT, such as 127.0.0.1:8080.`);
  }
  // ":8080" means every interface, as it does to Sibyl; a bare port stays on loopback.
  return { host: host === '' ? '0.0.0.0' : (host ?? '127.0.0.1'), port: Number(port) };
}

/** Where a program on this machine reaches a listener. */
export function urlOf({ host, port }: Settings['listen']): string {
  const reached = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${reached.includes(':') ? `[${reached}]` : reached}:${port}`;
}

function parseServerUrl(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new Error('TURNOUT_LLAMA_SWAP_URL must be an http or https URL, such as http://127.0.0.1:9292.');
  }
  const { username, password, pathname } = new URL(text);
  if (username || password) {
    throw new Error('Take the credentials out of TURNOUT_LLAMA_SWAP_URL. A key goes in TURNOUT_LLAMA_SWAP_KEY.');
  }
  if (/[?#]/.test(text) || /\/(completions|models)\/*$/.test(pathname)) {
    throw new Error("TURNOUT_LLAMA_SWAP_URL must be the server's root, such as http://127.0.0.1:9292.");
  }
  return text.replace(/(\/v1)?\/*$/, '');
}

function parsePricesUrl(text: string): string | undefined {
  if (text.toLowerCase() === 'off') return undefined;
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new Error('TURNOUT_MODELS_DEV_URL must be an http or https URL, or off.');
  }
  return new URL(text).pathname === '/' ? new URL('api.json', text).href : text;
}

/** A checkout keeps its state inside itself. An installed package must not, as an upgrade replaces its folder. */
function defaultHome(): string {
  return existsSync(packagePath('tsconfig.json')) ? packagePath('.turnout') : join(homedir(), '.turnout');
}

function managedSettings(
  name: string,
  home: string,
  flags: Flags,
  text: (name: string) => string | undefined,
): ManagedSettings {
  if (text('LLAMA_SWAP_URL')) {
    throw new Error('A managed node runs its own llama-swap. Unset TURNOUT_LLAMA_SWAP_URL, or use `turnout serve`.');
  }
  const folders = (variable: string): string[] => text(variable)?.split(delimiter).filter(Boolean) ?? [];
  const [first = join(home, 'models'), ...others] = flags.models ?? folders('MODELS_DIR');
  return {
    name,
    modelDirs: [resolve(first), ...[...others, ...folders('POOLS_DIR')].map((dir) => resolve(dir))],
    sysfs: text('SYSFS') ?? '/sys',
    hfTokenFile: text('HF_TOKEN_FILE'),
  };
}

export function readSettings(flags: Flags, env: Environment): Settings {
  const text = (name: string): string | undefined =>
    env[`TURNOUT_${name}`]?.trim() || env[`SIBYL_${name}`]?.trim() || undefined;
  const oneOf = (name: string, words: readonly string[]): string | undefined => {
    const value = text(name)?.toLowerCase();
    if (value === undefined || words.includes(value)) return value;
    throw new Error(`TURNOUT_${name} must be one of ${words.join(', ')}, not "${value}".`);
  };
  const positive = (name: string): number | undefined => {
    const value = text(name);
    if (value === undefined) return undefined;
    if (!(Number(value) > 0 && Number(value) <= 1_000_000)) {
      throw new Error(`TURNOUT_${name} must be a number above 0 and at most 1000000, not "${value}".`);
    }
    return Number(value);
  };
  const milliseconds = (name: string, seconds: number): number => Math.ceil((positive(name) ?? seconds) * 1000);

  const home = resolve(text('HOME') ?? defaultHome());
  const dataDir = resolve(flags.data ?? text('DATA_DIR') ?? text('ROUTER_LOG_DIR') ?? join(home, 'data'));
  const keyFile = (name: string, file: string): string => resolve(text(name) ?? join(dataDir, 'keys', file));
  const serverUrl = text('LLAMA_SWAP_URL');
  const slots = positive('NODE_SLOTS');
  const name = flags.name?.trim() || (text('NODE_NAME') ?? hostname());
  const managed = flags.managed ?? oneOf('MANAGED', ['on', 'off']) === 'on';

  return {
    configDir: resolve(flags.config ?? text('CONFIG_DIR') ?? text('ROUTER_CONFIG') ?? join(home, 'config')),
    dataDir,
    cacheDir: resolve(text('CACHE_DIR') ?? join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'turnout')),
    programsDir: join(home, 'programs'),
    keyFiles: {
      admin: keyFile('API_KEY_FILE', 'admin'),
      default: keyFile('DEFAULT_KEY_FILE', 'default'),
      openWebui: keyFile('OPEN_WEBUI_KEY_FILE', 'open-webui'),
    },
    listen: parseListen(flags.listen ?? text('LISTEN') ?? '127.0.0.1:8080'),
    logLevel: oneOf('LOG_LEVEL', LOG_LEVELS) ?? 'info',
    redisUrl: env.REDIS_URL || undefined,
    redisPrefix: text('REDIS_PREFIX') ?? 'turnout',
    embeddingModelDir: text('EMBEDDING_MODEL_DIR'),
    modelsDevUrl: parsePricesUrl(text('MODELS_DEV_URL') ?? 'https://models.dev/api.json'),
    openWebUiUrl: text('OPEN_WEBUI_URL'),
    decisionArchiveBytes: (positive('DECISIONS_MAX_MB') ?? 2048) * 2 ** 20,
    hfEndpoint: (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, ''),
    node:
      serverUrl === undefined
        ? undefined
        : {
            name,
            url: parseServerUrl(serverUrl),
            key: text('LLAMA_SWAP_KEY'),
            slots: slots && Math.ceil(slots),
          },
    managed: managed ? managedSettings(name, home, flags, text) : undefined,
    starter: oneOf('STARTER', ['on', 'off']) !== 'off',
    requestTimeoutMs: milliseconds('REQUEST_TIMEOUT_SECONDS', 1800),
    keepAliveMs: milliseconds('KEEP_ALIVE_SECONDS', 15),
    leaseMs: milliseconds('LEASE_SECONDS', 5),
    drainMs: milliseconds('DRAIN_SECONDS', 60),
  };
}
