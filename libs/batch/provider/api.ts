import { Refused } from './relay.ts';

/** A provider's clock may differ from ours by this much. */
export const CLOCK_SLACK_MS = 15 * 60_000;

/** What is known of a batch that is, or may be, at a provider. */
export interface Submission {
  /** Every `custom_id` starts with it. */
  id: string;
  /** Below the API root, as in a live call. */
  path: string;
  headers: Record<string, string>;
  count: number;
  /** When the call that creates it was about to be made. */
  sentAt?: number;
}

export interface Standing {
  ended: boolean;
  /** The provider would not run it at all. `full` means that it has no room for so many tokens just now. */
  refused?: 'full' | 'invalid';
  /** Where its results are. */
  sources: string[];
}

/** A line that the provider did not get to has no `response`. */
export interface ProviderResult {
  customId: string;
  response?: { status: number; body: string };
}

/** One provider's batch API, for one submission. */
export interface BatchApi {
  line(customId: string, body: string): string;
  /** Resolves to the batch's id. Nothing can be billed unless `intend` has been called. */
  submit(lines: readonly string[], intend: () => Promise<void>): Promise<string>;
  /** Looks for a batch whose id never came back. `unsure` while there is one that may turn out to be it. */
  find(): Promise<{ id: string } | 'none' | 'unsure'>;
  poll(id: string): Promise<Standing>;
  cancel(id: string): Promise<unknown>;
  results(source: string): AsyncIterable<ProviderResult[]>;
  /** Deletes the provider's copies of the prompts and the answers. */
  erase(id: string | undefined): Promise<void>;
}

/** For `catch`. */
export function ifGone(error: unknown): undefined {
  if (error instanceof Refused && error.status === 404) return undefined;
  throw error;
}

/** A server that answers 200 to anything has no batch API either. */
export function idOf({ id }: { id?: unknown }): string {
  if (typeof id === 'string' && id !== '') return id;
  throw new Refused(501);
}
