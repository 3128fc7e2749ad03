import { pathToFileURL } from 'node:url';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { serve } from './thread.ts';

// The YAML parser reads a variable for every token, and a fifth of its time goes on that unless this is a plain object.
process.env = { ...process.env };

const api = {
  run: async (path: string, name: string, args: unknown[]): Promise<unknown> =>
    (await import(pathToFileURL(path).href))[name](...args),
};

export type WorkerApi = typeof api;

serve(parentPort as MessagePort, api);
