import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { ROLES } from '../../libs/fleet/advert.ts';
import type { Decision } from '../../libs/records/decision-log.ts';
import { ADMIN_KEY, keyOf, type TestConfig, writeConfig } from './config-folder.ts';
import { TurnoutProcess } from './turnout-process.ts';
import { until } from './until.ts';

export const LAYOUTS = ['one process', 'split'] as const;

type Env = Record<string, string | undefined>;

export interface GatewayOptions extends TestConfig {
  redisUrl: string;
  /** A layout, or the roles of each process. */
  layout?: (typeof LAYOUTS)[number] | string[][];
  /** The nth executor stands beside the nth node. Further nodes get an executor of their own. */
  nodes?: { url: string }[];
  env?: Env;
}

export interface Asking {
  /** Default: `app`. */
  client?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** The ingress to ask. Default: the first that runs. */
  url?: string;
}

export const nodeEnv = (node: { url: string }): Env => ({
  TURNOUT_LLAMA_SWAP_URL: node.url,
  TURNOUT_NODE_NAME: node.url,
});

/** A fleet of real processes on real Redis, with folders and a key prefix of its own. */
export class Gateway {
  readonly processes: TurnoutProcess[] = [];
  readonly configDir: string;
  readonly dataDir: string;
  readonly env: Env;

  private constructor(
    readonly home: string,
    options: GatewayOptions,
  ) {
    this.configDir = join(home, 'config');
    this.dataDir = join(home, 'data');
    this.env = {
      TURNOUT_HOME: home,
      TURNOUT_STARTER: 'off',
      TURNOUT_REDIS_PREFIX: `test-${randomUUID().slice(0, 8)}`,
      REDIS_URL: options.redisUrl,
      ...options.env,
    };
  }

  static async start(options: GatewayOptions): Promise<Gateway> {
    const gateway = new Gateway(await mkdtemp(join(tmpdir(), 'turnout-')), options);
    await writeConfig(gateway.dataDir, { files: { 'keys/admin': ADMIN_KEY, 'keys/default': keyOf('default') } });
    await writeConfig(gateway.configDir, {
      clients: { app: {} },
      profiles: { profiles: { auto: { local_model: '*' } } },
      ...options,
    });

    const { layout = 'one process' } = options;
    const plans = layout === 'split' ? ROLES.map((role) => [role]) : layout === 'one process' ? [undefined] : layout;
    const nodes = [...(options.nodes ?? [])];
    const started = plans.map((roles) => {
      const node = (roles?.includes('executor') ?? true) ? nodes.shift() : undefined;
      return gateway.spawn(roles, node && nodeEnv(node));
    });
    try {
      await Promise.all([...started, ...nodes.map((node) => gateway.spawn(['executor'], nodeEnv(node)))]);
      await gateway.settled();
    } catch (error) {
      await gateway.stop();
      throw error;
    }
    return gateway;
  }

  get url(): string {
    return this.withRole('ingress')[0]!.url;
  }

  withRole(role: string): TurnoutProcess[] {
    return this.processes.filter((process) => process.running && process.has(role));
  }

  spawn(roles: readonly string[] | undefined, env: Env = {}): Promise<TurnoutProcess> {
    const process = new TurnoutProcess(roles, { ...this.env, ...env });
    this.processes.push(process);
    return process.listening();
  }

  /** Starts a process again as it was, at the same address. */
  restart(process: TurnoutProcess): Promise<TurnoutProcess> {
    return this.spawn(process.roles, { ...process.env, TURNOUT_LISTEN: new URL(process.url).host });
  }

  /** Waits until every process has the same configuration, and sees the same fleet. */
  async settled(): Promise<void> {
    await until('the fleet agrees', async () => {
      const running = this.processes.filter((process) => process.running);
      const pages = await Promise.all(running.map((process) => process.metrics()));
      const views = pages.map((page) =>
        page
          .match(/^turnout_(config_info|fleet_).*/gm)
          ?.sort()
          .join(),
      );
      return (
        new Set(views).size === 1 && pages.every((page) => page.includes(`turnout_fleet_processes ${running.length}\n`))
      );
    });
  }

  /** Rewrites some files, and waits until the fleet runs on them. */
  async configure(config: TestConfig): Promise<void> {
    const control = this.withRole('control')[0]!;
    const from = control.lines.length;
    await writeConfig(this.configDir, config);
    const [line] = await control.logged(/.*the configuration is (published|refused).*/, from);
    if (line.includes('refused')) throw new Error(line);
    await this.settled();
  }

  openai(client = 'app'): OpenAI {
    return new OpenAI({ baseURL: `${this.url}/v1`, apiKey: keyOf(client), maxRetries: 0 });
  }

  anthropic(client = 'app'): Anthropic {
    return new Anthropic({ baseURL: this.url, apiKey: keyOf(client), maxRetries: 0 });
  }

  /** A string goes as it is, anything else as JSON. */
  post(
    path: string,
    body: unknown,
    { client = 'app', headers, signal, url = this.url }: Asking = {},
  ): Promise<Response> {
    return fetch(url + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${keyOf(client)}`, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal,
    });
  }

  chat(model: string, text = 'Hello', fields: object = {}, asking: Asking = {}): Promise<Response> {
    return this.post('/v1/chat/completions', { model, messages: [{ role: 'user', content: text }], ...fields }, asking);
  }

  system(method: string, path: string, body?: unknown): Promise<Response> {
    return fetch(`${this.withRole('control')[0]!.url}/system${path}`, {
      method,
      headers: { authorization: `Bearer ${ADMIN_KEY}` },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  }

  /** The sum, over the fleet, of the series whose name and labels match. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const pages = await Promise.all(
      this.processes.filter((process) => process.running).map((process) => process.metrics()),
    );
    return pages
      .flatMap((page) => page.match(new RegExp(`^turnout_${name}[{ ].*`, 'gm')) ?? [])
      .filter((line) => Object.entries(labels).every(([label, value]) => line.includes(`${label}="${value}"`)))
      .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
  }

  /** Waits until no request, slot or hold is left. */
  async idle(): Promise<void> {
    await until('the fleet is idle', async () => {
      const gauges = await Promise.all(['live_requests', 'slots_busy', 'held_usd'].map((name) => this.metric(name)));
      return gauges.every((value) => value === 0);
    });
  }

  async decisions(): Promise<Decision[]> {
    const text = await readFile(join(this.dataDir, 'decisions.jsonl'), 'utf8').catch(() => '');
    return text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  decision(response: { headers: Headers }): Promise<Decision> {
    const id = response.headers.get('x-turnout-request-id');
    return until(`the decision ${id} is logged`, async () => (await this.decisions()).find((line) => line.id === id));
  }

  /** A client's spend as usage.json has it just now. */
  async spent(client = 'app'): Promise<number> {
    const { days } = JSON.parse(await readFile(join(this.dataDir, 'usage.json'), 'utf8'));
    return Object.values<Record<string, number>>(days).reduce((sum, clients) => sum + (clients[client] ?? 0), 0);
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.stop('SIGKILL')));
    await rm(this.home, { recursive: true, force: true });
  }
}
