import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { readKeyFile } from '../../../libs/config/folder.ts';
import { readSettings } from '../../../libs/config/settings.ts';
import { ROLES } from '../../../libs/fleet/advert.ts';
import { asObject, asText, tryParse } from '../../../libs/protocol/json/values.ts';
import { SystemClient, urlInEnvironment } from '../system/client.ts';

const PROBE_MS = 3000;
/** Running calls get this long after Ctrl-C. */
const DRAIN_MS = 3000;

export interface GatewayFlags {
  url?: string;
  config?: string;
  data?: string;
  keyFile?: string;
}

export class Unreachable extends Error {}

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The client API of a gateway, which this process may have started. */
export class Gateway {
  readonly url: string;
  readonly stop: () => Promise<void>;
  readonly #key: string;

  constructor(url: string, key: string, stop = async (): Promise<void> => undefined) {
    this.url = url;
    this.#key = key;
    this.stop = stop;
  }

  async stream(method: Dispatcher.HttpMethod, path: string, body?: string | Readable, headers = {}): Promise<Readable> {
    const options = { method, body, headers: { ...headers, authorization: `Bearer ${this.#key}` } };
    const response = await request(`${this.url}/v1${path}`, options).catch((error) => {
      throw new Unreachable(`Cannot reach ${this.url} (${error.code ?? error.message}).`);
    });
    const { statusCode } = response;
    if (statusCode < 300) return response.body;
    const said = asText(asObject(asObject(tryParse(await response.body.text())).error).message);
    const message = `${this.url} answered ${statusCode}. ${said}`;
    throw statusCode > 501 && statusCode < 505 ? new Unreachable(message) : new ApiError(statusCode, message);
  }

  async call<T>(...asked: Parameters<Gateway['stream']>): Promise<T> {
    return JSON.parse(Buffer.concat(await (await this.stream(...asked)).toArray()).toString());
  }

  async upload(content: AsyncIterable<string>): Promise<string> {
    const boundary = randomUUID();
    const part = (fields: string): string => `--${boundary}\r\nContent-Disposition: form-data; ${fields}\r\n\r\n`;
    async function* form(): AsyncGenerator<Buffer> {
      yield Buffer.from(`${part('name="purpose"')}batch\r\n${part('name="file"; filename="batch-run.jsonl"')}`);
      for await (const text of content) if (text) yield Buffer.from(text);
      yield Buffer.from(`\r\n--${boundary}--\r\n`);
    }
    const headers = { 'content-type': `multipart/form-data; boundary=${boundary}` };
    return (await this.call<{ id: string }>('POST', '/files', Readable.from(form()), headers)).id;
  }
}

/** Whatever else listens there, such as llama-server on the same default port, is not given a key. */
async function isTurnout(url: string): Promise<boolean> {
  const ready = await request(`${url}/ready`, { signal: AbortSignal.timeout(PROBE_MS) })
    .then(({ body }) => body.json())
    .catch(() => undefined);
  return 'configuration' in asObject(asObject(ready).checks);
}

/** With `sends` false, a gateway that is started here takes up no work, not even batches left in its data folder. */
export async function openGateway(flags: GatewayFlags, sends: boolean): Promise<Gateway> {
  const { env } = process;
  const settings = readSettings(flags, env);
  const url = new SystemClient(flags).url.replace(/\/v1$/, '');
  const named = Boolean(flags.url || urlInEnvironment());
  const given = flags.keyFile ? await readKeyFile(flags.keyFile) : env.TURNOUT_CLIENT_KEY?.trim();
  if (flags.keyFile && !given) throw new Error(`There is no key in ${flags.keyFile}.`);

  if (named || (settings.listen.port !== 0 && (await isTurnout(url)))) {
    const key = given || (await readKeyFile(settings.keyFiles.default));
    if (key) return new Gateway(url, key);
    throw new Error(`Give a client's key for ${url}, in TURNOUT_CLIENT_KEY or with --key-file or --data.`);
  }
  console.error('No gateway is running, so one is started for this job.');
  const { startProcess } = await import('../serve/process.ts');
  const logLevel = env.TURNOUT_LOG_LEVEL ?? 'error';
  const own = { ...settings, listen: { host: '127.0.0.1', port: 0 }, logLevel, drainMs: DRAIN_MS };
  const idle = ROLES.filter((role: string) => role === 'calibration' || (role === 'batcher' && !sends));
  const running = await startProcess(own, ROLES, console.error, idle);
  return new Gateway(running.url, given || running.clientKey || '', running.stop);
}
