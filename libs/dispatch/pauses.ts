import { sleep } from '../common/abortable.ts';
import type { Config } from '../config/config.ts';
import type { Route } from '../routing/types.ts';
import type { Step } from './next-step.ts';
import type { Job, Setback } from './types.ts';

const REVIEW_MS = 200;

/** Pauses are read from the newest configuration, not the job's own, so that they also stop what is already waiting. */
interface Published {
  current: Config | undefined;
}

export function clientPause({ current }: Published, { client }: Job): Setback | undefined {
  if (!current?.paused?.client.includes(client.name)) return undefined;
  const message = `The client ${client.name} is paused by the operator.`;
  return { kind: 'paused', problem: { status: 403, code: 'client_paused', message, final: true } };
}

export function providerPause({ current }: Published, { provider }: Route): Setback | undefined {
  if (provider === undefined || !current?.paused?.provider.includes(provider)) return undefined;
  const message = `The provider ${provider} is paused by the operator.`;
  return { kind: 'paused', problem: { status: 503, code: 'provider_paused', message } };
}

/** What follows a pause. A live request takes its next route or tells its caller. Other work waits until it may go. */
export async function afterPause(published: Published, job: Job, route: Route): Promise<Step> {
  const live = job.class === 'live';
  if (live && clientPause(published, job)) return { kind: 'stop' };
  if (live && providerPause(published, route)) return { kind: 'next' };
  while (clientPause(published, job) || providerPause(published, route)) {
    await sleep(REVIEW_MS, job.signal);
  }
  return { kind: 'retry', afterMs: 0 };
}
