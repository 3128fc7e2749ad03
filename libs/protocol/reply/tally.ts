import type { Usage } from '../../pricing/types.ts';
import { estimateTokens } from '../facts.ts';
import type { JsonObject } from '../json/values.ts';
import type { RequestFacts } from '../types.ts';

type PromptCounts = Pick<Usage, 'input' | 'cacheRead' | 'cacheWrite' | 'cacheWriteLong'>;

/** What an upstream's reply has shown so far. */
export class Tally {
  /** There has been content, or the end of an answer without any. */
  started = false;
  /** The answer is whole. */
  finished = false;
  /** The stream's last event has come. */
  closed = false;
  /** An error that came after a status of 200. */
  error: unknown;
  prompt: PromptCounts | undefined;
  /** The final count. */
  outputTokens: number | undefined;
  /** The part of `outputTokens` that was spent on reasoning. */
  reasoningTokens = 0;
  finishedChoices = 0;
  #outputBytes = 0;
  #pieces = 0;

  readonly facts: RequestFacts;

  constructor(facts: RequestFacts) {
    this.facts = facts;
  }

  produced(bytes: number): void {
    if (bytes === 0) return;
    this.started = true;
    this.#outputBytes += bytes;
    this.#pieces++;
  }

  usage(): Usage {
    const { input = this.facts.promptTokens, cacheRead = 0, cacheWrite = 0, cacheWriteLong = 0 } = this.prompt ?? {};
    const output = this.facts.choices === 0 ? 0 : this.outputTokens;
    return {
      input,
      cacheRead,
      cacheWrite,
      cacheWriteLong,
      output: output ?? Math.max(this.#pieces, estimateTokens(this.#outputBytes)),
      estimated: this.prompt === undefined || output === undefined,
    };
  }
}

/** How one protocol's replies are followed, whether they are relayed or translated. */
export interface Watcher {
  /** The bytes of output in an event that holds nothing else of note, found without parsing it. Otherwise -1. */
  skim(frame: string): number;
  event(event: JsonObject, tally: Tally): void;
  whole(reply: JsonObject, tally: Tally): void;
  /** The event that closes a stream. Some servers leave it out after the finish. */
  closing: string;
}
