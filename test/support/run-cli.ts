import { execFile } from 'node:child_process';
import type { Gateway } from './gateway.ts';
import { cleanEnv, TURNOUT } from './turnout-process.ts';

interface Options {
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Runs `turnout` to its end. */
export function runCli(
  args: string[],
  { env, input = '' }: Options = {},
): Promise<{ code: number; out: string; err: string }> {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [TURNOUT, ...args],
      { env: { ...cleanEnv(), ...env } },
      (error, out, err) => resolve({ code: Number(error?.code ?? 0), out, err }),
    );
    child.stdin!.end(input);
  });
}

/** What points a command at a fleet's System API. */
export const adminEnv = (gateway: Gateway) => ({
  TURNOUT_HOME: gateway.home,
  TURNOUT_API_URL: gateway.withRole('control')[0]!.url,
});

/** Runs a command that must succeed against a fleet, and returns its output. */
export async function manage(gateway: Gateway, line: string, input?: string): Promise<string> {
  const { code, out, err } = await runCli(line.split(' '), { env: adminEnv(gateway), input });
  if (code !== 0) throw new Error(`turnout ${line}: ${err}`);
  return out;
}
