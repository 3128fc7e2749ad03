import { pathToFileURL } from 'node:url';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { serve } from './thread.ts';

const api = {
  run: async (path: string, name: string, args: unknown[]): Promise<unknown> =>
    (await import(pathToFileURL(path).href))[name](...args),
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
