import { once } from 'node:events';
import { get } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import type { Program } from './program.ts';

export const LOOPBACK = '127.0.0.1';

export const LLAMA_SERVER: Program = {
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

/** Unlike an argument, a variable that holds the key is not shown to other users. */
export function llamaEnvironment(key: string): NodeJS.ProcessEnv {
  // The user's own llama.cpp settings could turn a model into an embedding server, or make it log prompts.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LLAMA_'));
  return { ...Object.fromEntries(inherited), LLAMA_API_KEY: key };
}

/** Rejects if the port that is asked for is taken. */
export async function findFreePort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export function isHealthy(url: string): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { agent: false, signal: AbortSignal.timeout(2_000) };
    get(`${url}/health`, options, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
      resolve(false),
    );
  });
}
