/** Fewer results than this say nothing. */
export const LEAST_SAMPLE = 32;
const MEMORY = 200;

/** The share of recent lines that failed. */
export class FailureRate {
  #seen = 0;
  #share = 0;

  note(failed: boolean): void {
    this.#share += (Number(failed) - this.#share) / Math.min(++this.#seen, MEMORY);
  }

  /** Two standard errors below the estimate, so that bad luck stops no batch. */
  atLeast(sample: number): number {
    return this.#seen < sample ? 0 : Math.max(0, this.#share - 1 / Math.sqrt(Math.min(this.#seen, MEMORY)));
  }
}

/** Whether most of a batch's lines will have failed by its end, if things go on as they are, with many yet to save. */
export function mostlyFails(
  groups: Iterable<{ failures: FailureRate; left: number }>,
  { lines, failed, sample }: { lines: number; failed: number; sample: number },
): boolean {
  let toFail = 0;
  for (const { failures, left } of groups) toFail += failures.atLeast(sample) * left;
  return toFail > LEAST_SAMPLE && failed + toFail > lines / 2;
}
