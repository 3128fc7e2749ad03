import { hash } from 'node:crypto';
import { hostname } from 'node:os';
import { type Dispatcher, request } from 'undici';
import type { NodeSettings } from '../../libs/config/settings.ts';
import { type Get, probeServer } from '../../libs/llama/probe.ts';
import { readProps } from '../../libs/llama/probe-replies.ts';
import type { Open } from '../../libs/llama/probe-unlisted.ts';
import type { ServedModel, ServerFacts } from '../../libs/llama/server-facts.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import { type Endpoint, endpointOf, withKey } from './upstream.ts';

const PROBE_TIMEOUT_MS = 3000;
/** A busy server may miss one probe. */
const FAILURES_TO_BE_DOWN = 2;

/** Watches the server that this node stands beside. */
export class LocalServer {
  readonly settings: NodeSettings;
  readonly endpoint: Endpoint;
  /** Where the work for this server waits. It is the same after a restart, and two nodes of one name do not share it. */
  readonly queue: string;
  /** The last that it said of itself. */
  facts: ServerFacts | undefined;
  down: string | undefined;
  readonly #get: Get;
  readonly #open: Open;
  readonly #dispatcher: Dispatcher;
  readonly #inspections = new Map<string, Promise<Partial<ServedModel>>>();
  #failures = 0;

  constructor(settings: NodeSettings, timeoutMs: number, dispatcher: Dispatcher) {
    const headers = withKey({}, settings.key);
    this.settings = settings;
    this.queue = `node/${hash('sha256', [settings.name, hostname(), settings.url].join()).slice(0, 16)}`;
    this.#dispatcher = dispatcher;
    this.endpoint = endpointOf(`${settings.url}/v1`, settings.key, timeoutMs);
    const ask = (path: string): Promise<Dispatcher.ResponseData> =>
      request(settings.url + path, { dispatcher, headers, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    this.#open = async (path) => (await ask(path)).body;
    this.#get = async (path) => {
      const { statusCode, body } = await ask(path);
      return { status: statusCode, json: await body.json().catch(() => undefined) };
    };
  }

  /** Asks llama-swap what a model takes. That loads the model, so it is only for a call that is about to. */
  inspect(model: string): Promise<Partial<ServedModel>> {
    const { url, key } = this.settings;
    const options = {
      dispatcher: this.#dispatcher,
      headers: withKey({}, key),
      headersTimeout: this.endpoint.timeoutMs,
    };
    const inspection =
      this.#inspections.get(model) ??
      request(`${url}/props?model=${encodeURIComponent(model)}`, options)
        .then(async ({ body }) => readProps(await body.json()) ?? {})
        .catch(() => ({}))
        .finally(() => this.#inspections.delete(model));
    this.#inspections.set(model, inspection);
    return inspection;
  }

  /** `inUse` holds the models that have a call in flight. */
  async probe(inUse: ReadonlySet<string>): Promise<void> {
    try {
      this.facts = await probeServer(this.#get, this.facts, inUse, this.#open);
      this.#failures = 0;
      this.down = undefined;
    } catch (error) {
      if (++this.#failures >= FAILURES_TO_BE_DOWN || !this.facts) this.down = causeOf(error);
    }
  }
}
