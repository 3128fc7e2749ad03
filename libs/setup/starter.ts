import { randomBytes } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { packagePath } from '../common/package-path.ts';
import type { Settings } from '../config/settings.ts';
import { startChild } from './child.ts';
import type { DownloadSettings } from './download.ts';
import { findFreePort, isHealthy, LLAMA_SERVER, LOOPBACK, llamaEnvironment } from './llama-server.ts';
import { ensureProgram } from './program.ts';
import type { Report } from './report.ts';
import { ensureStarterModel } from './starter-model.ts';

const MODEL = 'starter';
const CONTEXT_TOKENS = 8_192;
const SLOTS = 2;
/** llama.cpp's threads wait for each other, so it slows to a crawl when it has to share a core with the gateway. */
const THREADS = Math.min(8, Math.ceil(availableParallelism() / 2));

export interface Starter {
  /** The server's root, without `/v1`. */
  url: string;
  key: string;
  model: string;
  stop(): Promise<void>;
}

/** Runs the small model that answers until the user connects a real one. */
export async function startStarter(
  settings: DownloadSettings & Pick<Settings, 'programsDir'>,
  report: Report,
): Promise<Starter> {
  // The program comes first, so that nobody downloads a model that they cannot run.
  const program = await ensureProgram(LLAMA_SERVER, settings.programsDir, report);
  const gguf = await ensureStarterModel(settings, report);
  const port = await findFreePort();
  const url = `http://${LOOPBACK}:${port}`;
  const key = randomBytes(24).toString('hex');

  const { stop } = await startChild(
    {
      program,
      args: [
        ...['--model', gguf, '--alias', MODEL, '--host', LOOPBACK, '--port', `${port}`],
        ...['--jinja', '--chat-template-file', packagePath('libs/llama/starter/chat.jinja')],
        // Each slot has the model's whole context to itself. Requests that overfill a shared pool all fail.
        ...['--parallel', `${SLOTS}`, '--ctx-size', `${SLOTS * CONTEXT_TOKENS}`],
        ...['--threads', `${THREADS}`, '--no-warmup'],
      ],
      env: {
        ...llamaEnvironment(key),
        // Unlike an argument, a variable is harmless to a build that lacks the option.
        LLAMA_ARG_CACHE_RAM: '256',
        LLAMA_ARG_FIT: 'off',
      },
      isReady: () => isHealthy(url),
      stopGraceMs: 2_000,
    },
    report,
  );
  return { url, key, model: MODEL, stop };
}
