import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { compose } from './core/answer.ts';
import { Latch } from './core/call.ts';
import { deliver, sse } from './core/deliver.ts';
import type { Exchange } from './core/exchange.ts';
import { promptTokens } from './core/prompt.ts';
import { Refusal } from './core/refusal.ts';
import { bearer, Upstream, type UpstreamOptions } from './core/upstream.ts';
import type { Engine } from './llama/engine.ts';
import { Counters, commandOf, type Model, type ModelOptions, propsOf, resolveModel } from './llama/model.ts';
import { llamaPrompt } from './llama/request.ts';
import { type Group, Swapper, swapRefusal } from './llama/swapper.ts';
import { renderChat, renderCompletion } from './wire/chat-answer.ts';
import { renderEmbeddings } from './wire/plain-text.ts';

/** The model options given here hold for every model that does not set its own. */
export interface NodeOptions extends UpstreamOptions, ModelOptions {
  /** A plain llama-server serves its first model under any name, and has it loaded. Default: llama-swap. */
  kind?: 'llama-swap' | 'llama-server';
  /** Default: one model, `small`. */
  models?: string[] | Record<string, ModelOptions>;
  groups?: Group[];
  /** Models that are in memory from the start. */
  preload?: string[];
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  501: 'not_supported_error',
  503: 'unavailable_error',
};

/** A GPU node: llama-swap in front of llama-server, or llama-server alone. */
export function startNode(options: NodeOptions = {}): Promise<SimulatedNode> {
  return new SimulatedNode(options).listen();
}

export class SimulatedNode extends Upstream {
  readonly counters = new Counters();
  readonly #swaps: boolean;
  readonly #models: Model[];
  readonly #swapper: Swapper;
  #hung?: Latch;

  constructor(options: NodeOptions) {
    super(options);
    const { models = ['small'], groups = [], preload = [] } = options;
    const entries = Array.isArray(models) ? models.map((id) => [id, {}] as const) : Object.entries(models);
    this.#swaps = options.kind !== 'llama-server';
    const unlimited = this.#swaps ? {} : { concurrencyLimit: Infinity };
    this.#models = entries.map(([id, own]) => resolveModel(id, { ...options, ...own, ...unlimited }));
    this.#swapper = new Swapper(groups, this.counters);
    for (const id of this.#swaps ? preload : [undefined]) this.#swapper.preload(this.#model(id));
  }

  /** The models that are ready to answer. */
  get loaded(): string[] {
    return [...this.#swapper.processes].flatMap(([id, { engine }]) => (engine ? [id] : []));
  }

  /** From now on no call makes progress, while `/health`, `/running` and the model list still answer. */
  hang(): void {
    this.#hung ??= new Latch();
  }

  resume(): void {
    this.#hung?.open();
    this.#hung = undefined;
  }

  override async close(): Promise<void> {
    this.#swapper.close();
    await super.close();
  }

  protected authenticate(headers: IncomingHttpHeaders): void {
    if (this.accepts(bearer(headers), headers['x-api-key'])) return;
    if (!this.#swaps) throw new Refusal(401, 'Invalid API Key');
    throw swapRefusal(401, 'unauthorized: invalid or missing API key', 'authentication_error', 'unauthorized');
  }

  protected envelope({ status, message, details }: Refusal): unknown {
    return {
      error: { code: status, message, type: details.type ?? ERROR_TYPES[status] ?? 'server_error', ...details.extra },
    };
  }

  protected async get(url: URL, _: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (url.pathname === '/health') return this.#swaps ? 'OK' : { status: 'ok' };
    if (url.pathname === '/v1/models') return { object: 'list', data: this.#list() };
    if (url.pathname === '/running' && this.#swaps) return { running: this.#running() };
    if (url.pathname === '/api/events' && this.#swaps) return this.#events(response);
    if (url.pathname !== '/props') throw new Refusal(404, 'File Not Found');
    const model = this.#model(url.searchParams.get('model'));
    await this.#enter(model, response);
    return propsOf(model);
  }

  protected async post(path: string, exchange: Exchange): Promise<void> {
    const { json, number } = exchange.call;
    const model = this.#model(json?.model);
    const entered = this.#enter(model, exchange.response);
    this.counters.peakInFlight = Math.max(this.counters.peakInFlight, this.inFlight);
    const engine = await exchange.wait(entered);
    const prompt = llamaPrompt(path, json, model);
    const script = await this.scriptFor(exchange);
    const unstuck = (): Promise<void> | undefined => this.#hung && exchange.wait(this.#hung.opened);
    if (!prompt.stream) exchange.onLeave = () => engine.stopAfterSilence(exchange);

    await engine.withSlot(exchange, async () => {
      await unstuck();
      const cacheRead = await engine.prefill(exchange, prompt);
      const input = promptTokens(prompt) - cacheRead;
      const answer = { ...compose(number, prompt, script, { input, cacheRead }), model: `${model.id}.gguf` };
      const timings = {
        cache_n: cacheRead,
        prompt_n: input,
        prompt_ms: input * model.prefillTokenMs,
        predicted_n: answer.usage.output,
        predicted_ms: answer.usage.output * (script.tokenMs ?? model.tokenMs),
      };
      const style = {
        ...script,
        includeUsage: json.stream_options?.include_usage,
        choices: json.n ?? 1,
        openingContent: null,
        extra: { timings },
      };
      const rendering =
        path === '/v1/embeddings'
          ? renderEmbeddings(json, { ...answer, model: json.model })
          : (path === '/v1/completions' ? renderCompletion : renderChat)(answer, style);
      const beforeToken = (): Promise<void> | undefined => {
        engine.grow(exchange, 1);
        if (prompt.stream) engine.noteResult();
        return unstuck();
      };
      await deliver(exchange, {
        stream: prompt.stream,
        script,
        answer,
        rendering,
        tokenMs: model.tokenMs,
        beforeToken,
      });
      this.counters.answered++;
    });
  }

  #enter(model: Model, response: ServerResponse): Promise<Engine> {
    const { engine, leave } = this.#swapper.enter(model);
    response.once('close', leave);
    return engine;
  }

  #model(name: unknown): Model {
    if (!this.#swaps) return this.#models[0]!;
    const model = this.#models.find(({ id, aliases }) => id === name || aliases.includes(name as string));
    if (model) return model;
    throw swapRefusal(404, 'no router for requested model', 'invalid_request_error', 'not_found');
  }

  #list(): object[] {
    if (!this.#swaps) return [{ id: this.#models[0]!.id, object: 'model', owned_by: 'llamacpp' }];
    return this.#models
      .filter(({ unlisted }) => !unlisted)
      .map(({ id, aliases }) => ({
        id,
        object: 'model',
        owned_by: 'llama-swap',
        meta: { llamaswap: { type: 'model', aliases: aliases.length > 0 ? aliases : undefined } },
        status: { value: this.#swapper.processes.has(id) ? 'loaded' : 'unloaded' },
      }));
  }

  /** Only the opening events. Like the real stream, it then stays open. */
  #events(response: ServerResponse): void {
    const models = this.#models.map(({ id, unlisted, aliases }) => ({ id, unlisted, aliases, peerID: '' }));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(sse({ type: 'logData', data: '{"source":"proxy","data":""}' }, 'message'));
    response.write(sse({ type: 'modelStatus', data: JSON.stringify(models) }, 'message'));
  }

  #running(): object[] {
    return [...this.#swapper.processes.values()].map(({ model, engine }) => ({
      model: model.id,
      state: engine ? 'ready' : 'starting',
      cmd: commandOf(model),
      proxy: 'http://localhost:5800',
      ttl: Math.ceil(model.ttlMs / 1000),
    }));
  }
}
