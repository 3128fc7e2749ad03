import { promptTotal } from '../pricing/cost.ts';
import { type Bucket, bucketFor } from './bucket.ts';
import { type Claim, expectedTokens, type Result } from './claim.ts';

interface Quota {
  requests?: Bucket;
  tokens?: Bucket;
  running: number;
}

/** Each client's limits, across all lanes. A further attempt at the same request is not a further request. */
export class ClientQuotas {
  readonly #quotas = new Map<string, Quota>();
  /** Each client's most urgent claim. */
  readonly #first = new Map<string, Claim>();

  /** Keeps tokens for each client's first claim among these, or its smaller ones would use them up for ever. */
  keepFor(byUrgency: readonly Claim[]): void {
    this.#first.clear();
    for (const claim of byUrgency) if (!this.#first.has(claim.client)) this.#first.set(claim.client, claim);
  }

  allows(claim: Claim, now: number): boolean {
    if (!claim.clientLimits) return true;
    const { requests, tokens, running } = this.#of(claim, now);
    if (running >= (claim.clientLimits.concurrency ?? Infinity)) return false;
    const first = this.#first.get(claim.client) ?? claim;
    const needed = expectedTokens(claim) + (first === claim ? 0 : expectedTokens(first));
    return (claim.again || (requests?.has(1, now) ?? true)) && (tokens?.has(needed, now) ?? true);
  }

  /** How long the client's rates keep a claim waiting behind `ahead` others like it. */
  waitMs(claim: Claim, ahead: number, now: number): number {
    if (!claim.clientLimits || claim.again) return 0;
    const { requests, tokens } = this.#of(claim, now);
    return Math.max(
      requests?.waitMs(1, ahead + 1, now) ?? 0,
      tokens?.waitMs(expectedTokens(claim), ahead + 1, now) ?? 0,
    );
  }

  take(claim: Claim, now: number): void {
    if (!claim.clientLimits) return;
    const quota = this.#of(claim, now);
    quota.running++;
    if (!claim.again) quota.requests?.take(1, now);
    quota.tokens?.take(expectedTokens(claim), now);
  }

  release(claim: Claim, result: Result | undefined, now: number): void {
    const quota = claim.clientLimits && this.#quotas.get(claim.client);
    if (!quota) return;
    quota.running--;
    const used = result?.usage ? promptTotal(result.usage) + result.usage.output : 0;
    quota.tokens?.take(used - expectedTokens(claim), now);
  }

  #of({ client, clientLimits }: Claim, now: number): Quota {
    const quota = this.#quotas.get(client) ?? { running: 0 };
    this.#quotas.set(client, quota);
    quota.requests = bucketFor(clientLimits?.requests_per_minute, quota.requests, now);
    quota.tokens = bucketFor(clientLimits?.tokens_per_minute, quota.tokens, now);
    return quota;
  }
}
