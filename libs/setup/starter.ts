import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { availableParallelism } from 'node:os';
import { packagePath } from '../common/package-path.ts';
import type { Settings } from '../config/settings.ts';
import { startChild } from './child.ts';
import type { DownloadSettings } from './download.ts';
import { ensureProgram, type Program } from './program.ts';
import type { Report } from './report.ts';
import { ensureStarterModel } from './starter-model.ts';

const HOST = '127.0.0.1';
const MODEL = 'starter';
const CONTEXT_TOKENS = 8_192;
const SLOTS = 2;
/** llama.cpp's threads wait for each other, so it slows to a crawl when it has to share a core with the gateway. */
const THREADS = Math.min(8, Math.ceil(availableParallelism() / 2));

const LLAMA_SERVER: Program = {
  title: "llama.cpp's llama-server",
  commands: ['llama-server'],
  packages: {
    conda: 'llama.cpp=*=cpu*',
    brew: 'llama.cpp',
    'apt-get': 'llama.cpp',
    dnf: 'llama-cpp',
    apk: 'llama-server',
  },
  advice:
    'Put llama-server on PATH (`brew install llama.cpp`, or https://github.com/ggml-org/llama.cpp/releases), ' +
    'or install micromamba so that Turnout can fetch it. Then start again.',
};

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
  const url = `http://${HOST}:${port}`;
  const key = randomBytes(24).toString('hex');
  // The user's own llama.cpp settings could turn this into an embedding server, or make it log prompts.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LLAMA_'));

  const { stop } = await startChild(
    {
      program,
      args: [
        ...['--model', gguf, '--alias', MODEL, '--host', HOST, '--port', `${port}`],
        ...['--jinja', '--chat-template-file', packagePath('libs/llama/starter/chat.jinja')],
        // Each slot has the model's whole context to itself. Requests that overfill a shared pool all fail.
        ...['--parallel', `${SLOTS}`, '--ctx-size', `${SLOTS * CONTEXT_TOKENS}`],
        ...['--threads', `${THREADS}`, '--no-warmup'],
      ],
      env: {
        ...Object.fromEntries(inherited),
        // Unlike an argument, a variable is not shown to other users, and is harmless to a build that lacks the option.
        LLAMA_API_KEY: key,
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

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function isHealthy(url: string): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { agent: false, signal: AbortSignal.timeout(2_000) };
    get(`${url}/health`, options, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
      resolve(false),
    );
  });
}
