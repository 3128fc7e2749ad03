import type { ResultNotes } from '../../../libs/batch/result.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { printable, table } from '../system/output.ts';

const CAUSES = { kept: 100, shown: 3 };

export const percent = (part: number, whole: number): string => `${Math.floor((100 * part) / (whole || 1) + 1e-6)}%`;

/** What an output file holds. */
export class Summary {
  answered = 0;
  failed = 0;
  missing = 0;
  /** Files with answers to requests that the input no longer has. */
  readonly oldPaths: string[] = [];
  #cutOff = 0;
  readonly #routes = new Map<string, { lines: number; usd: number; listUsd: number }>();
  readonly #causes = new Map<string, number>();

  /** A line with no `notes` has no result. One with a `cause` has failed. */
  add(notes: Partial<ResultNotes> | undefined, cause: string | undefined): void {
    if (!notes) this.missing++;
    else if (cause === undefined) this.answered++;
    else {
      this.failed++;
      if (this.#causes.has(cause) || this.#causes.size < CAUSES.kept)
        this.#causes.set(cause, (this.#causes.get(cause) ?? 0) + 1);
    }
    if (!notes?.route) return;
    const sums = this.#routes.get(notes.route) ?? { lines: 0, usd: 0, listUsd: 0 };
    this.#routes.set(notes.route, sums);
    sums.lines += Number(cause === undefined);
    sums.usd += notes.cost_usd ?? 0;
    sums.listUsd += notes.list_usd ?? 0;
    this.#cutOff += Number(notes.cut_off ?? false);
  }

  text(path: string, limited: boolean): string {
    const routes = [...this.#routes].sort(([, a], [, b]) => b.lines - a.lines);
    const usd = routes.reduce((sum, [, route]) => sum + route.usd, 0);
    const listUsd = routes.reduce((sum, [, route]) => sum + route.listUsd, 0);
    const causes = [...this.#causes].sort(([, a], [, b]) => b - a).slice(0, CAUSES.shown);
    const saving = ` At providers' list prices these tokens cost ${dollars(listUsd)}, so you saved ${dollars(listUsd - usd)} (${percent(listUsd - usd, listUsd)}).`;
    const lines = [
      routes.length > 0 &&
        `${table(
          ['ROUTE', 'LINES', 'COST'],
          routes.map(([id, route]) => [id, grouped(route.lines), dollars(route.usd)]),
        )}\n`,
      `${grouped(this.answered)} answered, ${grouped(this.failed)} failed, ${grouped(this.#cutOff)} cut off at the output limit. The results are in ${path}.`,
      `Cost: ${dollars(usd)}.${listUsd - usd > 1e-7 ? saving : ''}`,
      ...causes.map(([cause, count]) => `${grouped(count)} failed with: ${cause.slice(0, 300)}`),
      this.failed > 0 && 'Add --retry-failed to send the failed lines again.',
      this.missing > 0 &&
        `Lines with no result yet: ${grouped(this.missing)}. Run again${limited ? ', without --limit,' : ''} to send them.`,
      this.oldPaths.length > 0 &&
        `Answers to requests that are not in the input are kept as ${this.oldPaths.join(' and ')}.`,
    ];
    return printable(lines.filter(Boolean).join('\n'));
  }
}
