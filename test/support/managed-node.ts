import { join } from 'node:path';
import type { Gateway } from './gateway.ts';
import { adminEnv, runCli } from './run-cli.ts';
import type { TurnoutProcess } from './turnout-process.ts';

/** Adds a managed node to a fleet, with a home of its own, as on another machine. */
export async function joinNode(gateway: Gateway, name: string, env: Record<string, string>): Promise<TurnoutProcess> {
  const home = join(gateway.home, name);
  const own = { TURNOUT_MANAGED: 'on', TURNOUT_NODE_NAME: name, TURNOUT_HOME: home, TURNOUT_SYSFS: home, HF_TOKEN: '' };
  const node = await gateway.spawn(['executor'], { ...own, ...env });
  await gateway.settled();
  return node;
}

/** What `turnout models` prints, on both streams. */
export async function turnoutModels(gateway: Gateway, words: string, input?: string): Promise<string> {
  const { out, err } = await runCli(['models', ...words.split(' ')], { env: adminEnv(gateway), input });
  return err + out;
}
