import { type Dispatcher, request } from 'undici';
import type { NodeSettings } from '../../libs/config/settings.ts';
import { type Get, probeServer } from '../../libs/llama/probe.ts';
import type { Open } from '../../libs/llama/probe-unlisted.ts';
import type { ServerFacts } from '../../libs/llama/server-facts.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import { type Endpoint, endpointOf, withKey } from './upstream.ts';

const PROBE_TIMEOUT_MS = 3000;
/** A busy server may miss one probe. */
const FAILURES_TO_BE_DOWN = 2;

/** Watches the server that this node stands beside. */
export class LocalServer {
  readonly settings: NodeSettings;
  readonly endpoint: Endpoint;
  /** The last that it said of itself. */
  facts: ServerFacts | undefined;
  down: string | undefined;
  readonly #get: Get;
  readonly #open: Open;
  #failures = 0;

  constructor(settings: NodeSettings, timeoutMs: number, dispatcher: Dispatcher) {
    const headers = withKey({}, settings.key);
    this.settings = settings;
    this.endpoint = endpointOf(`${settings.url}/v1`, settings.key, timeoutMs);
    const ask = (path: string): Promise<Dispatcher.ResponseData> =>
      request(settings.url + path, { dispatcher, headers, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    this.#open = async (path) => (await ask(path)).body;
    this.#get = async (path) => {
      const { statusCode, body } = await ask(path);
      return { status: statusCode, json: await body.json().catch(() => undefined) };
    };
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
