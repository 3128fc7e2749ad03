import './no-onnx-telemetry.ts';
import { once } from 'node:events';
import { type MessagePort, Worker } from 'node:worker_threads';
import { GatewayError, type Problem } from './gateway-error.ts';

/** V8 would let each thread's young generation grow to 48 MB, and keep it. */
const YOUNG_MB = 12;

type Methods<Api> = { [Name in keyof Api]: (...args: never[]) => Promise<unknown> };
type Call = { id: number; method: string; args: never[] } | 'close';
type Reply = { id: number; value?: unknown; error?: string; problem?: Problem };

export function startWorker(file: string, workerData?: unknown): Worker {
  // The parent's flags, such as --input-type, may be illegal in a worker.
  return new Worker(file, { workerData, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB } });
}

/** A Buffer that crosses between threads arrives as a plain Uint8Array. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

/**
 * Calls the methods that a worker thread offers with `serve`. The thread is never terminated, since stopping it during
 * an ONNX run aborts the whole process: it is asked to leave, and does so between two runs.
 */
export class Thread<Api extends Methods<Api>> {
  readonly #worker: Worker;
  readonly #calls = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  #nextId = 0;
  #ended: Error | undefined;

  /** `onEnd` hears why the thread is gone, before the calls that were waiting for it fail. */
  constructor(file: string, workerData: unknown, onEnd: (cause: Error) => void) {
    this.#worker = startWorker(file, workerData);
    let cause = new Error('The worker thread has stopped.');
    this.#worker.on('message', (reply: Reply) => this.#settle(reply));
    this.#worker.on('error', (error: Error) => {
      cause = error;
    });
    this.#worker.on('exit', () => {
      this.#ended = cause;
      onEnd(cause);
      for (const id of this.#calls.keys()) this.#settle({ id, error: cause.message });
    });
  }

  call<Name extends keyof Api & string>(method: Name, ...args: Parameters<Api[Name]>): ReturnType<Api[Name]> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const id = this.#nextId++;
      this.#worker.postMessage({ id, method, args });
      this.#calls.set(id, { resolve, reject });
    }) as ReturnType<Api[Name]>;
  }

  keepProcessAlive(keep: boolean): void {
    if (keep) this.#worker.ref();
    else this.#worker.unref();
  }

  async close(): Promise<void> {
    if (this.#ended) return;
    this.#worker.postMessage('close');
    await once(this.#worker, 'exit').catch(() => {});
  }

  #settle({ id, value, error, problem }: Reply): void {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (error === undefined) call?.resolve(value);
    else call?.reject(problem ? new GatewayError(problem) : new Error(error));
  }
}

/** The worker's side of a `Thread`. Calls overlap wherever a method awaits. */
export function serve<Api extends Methods<Api>>(port: MessagePort, api: Api): void {
  port.on('message', async (call: Call) => {
    // In a worker this ends the thread alone. No ONNX run is under way, as a run blocks this handler.
    if (call === 'close') process.exit();
    try {
      port.postMessage({ id: call.id, value: await api[call.method as keyof Api](...call.args) });
    } catch (error) {
      const problem = error instanceof GatewayError ? error.problem : undefined;
      port.postMessage({ id: call.id, error: (error as Error).message, problem });
    }
  });
}
