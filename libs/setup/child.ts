import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Report } from './report.ts';

const READY_POLL_MS = 10;
const READY_DEADLINE_MS = 300_000;
const FIRST_RESTART_MS = 100;
const SLOWEST_RESTART_MS = 10_000;
const OUTPUT_TAIL_CHARS = 1_500;

/**
 * Becomes the program, and leaves a watcher in its process group that ends the group once descriptor 3 closes.
 * The kernel closes it however the gateway dies, so not even SIGKILL leaves a server behind. The program leads a
 * session, which also holds those that it started in groups of their own, as a crashed llama-swap leaves its models.
 */
const WITH_LIFELINE = '(read _ <&3; pkill -s $$; kill 0) >/dev/null 2>&1 & exec "$@" 3<&-';

export interface ChildSpec {
  program: string;
  args: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  isReady(): Promise<boolean>;
  /** How long it gets between SIGTERM and SIGKILL. */
  stopGraceMs: number;
}

export interface Child {
  stop(): Promise<void>;
}

interface Run {
  /** Resolves to how the process ended. */
  ended: Promise<string>;
}

/** Starts a private server, waits until it is ready, and starts it again whenever it dies. */
export async function startChild(spec: ChildSpec, report: Report): Promise<Child> {
  const stopping = new AbortController();
  const supervised = supervise(await launch(spec, stopping.signal), spec, stopping.signal, report);
  return {
    stop(): Promise<void> {
      stopping.abort();
      return supervised;
    },
  };
}

async function supervise(first: Run, spec: ChildSpec, stopping: AbortSignal, report: Report): Promise<void> {
  let run = first;
  let delayMs = FIRST_RESTART_MS;
  // Only how it ended is told: the output of a server that has been at work can hold prompts.
  const describeEnd = async (): Promise<string> => `${basename(spec.program)} ended with ${await run.ended}.`;
  let trouble = await describeEnd();
  while (!stopping.aborted) {
    report(`${trouble} Starting it again.`);
    try {
      await sleep(delayMs, undefined, { signal: stopping });
      run = await launch(spec, stopping);
      delayMs = FIRST_RESTART_MS;
      trouble = await describeEnd();
    } catch (error) {
      delayMs = Math.min(2 * delayMs, SLOWEST_RESTART_MS);
      trouble = (error as Error).message;
    }
  }
}

async function launch(spec: ChildSpec, stopping: AbortSignal): Promise<Run> {
  // In a process group of its own, Ctrl-C does not reach it while the gateway still drains.
  const child = spawn('/bin/sh', ['-c', WITH_LIFELINE, 'sh', spec.program, ...spec.args], {
    cwd: spec.cwd,
    env: spec.env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-OUTPUT_TAIL_CHARS);
    });
  }

  const terminate = (): void => {
    child.kill('SIGTERM');
    setTimeout(() => child.kill('SIGKILL'), spec.stopGraceMs).unref();
  };
  stopping.addEventListener('abort', terminate);
  let running = true;
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('exit', () => child.stdio[3]?.destroy());
    child.on('close', (code, signal) => resolve(signal ?? `exit code ${code}`));
  }).finally(() => {
    running = false;
    stopping.removeEventListener('abort', terminate);
  });

  const deadlineMs = Date.now() + READY_DEADLINE_MS;
  while (running && Date.now() < deadlineMs) {
    if (await spec.isReady()) return { ended };
    await sleep(READY_POLL_MS);
  }
  const failure = running ? `was not ready after ${READY_DEADLINE_MS / 1000} s` : `ended with ${await ended}`;
  terminate();
  await ended;
  throw new Error(`${spec.program} ${failure}. Its last output:\n${output.trim()}\n`);
}
