export type Labels<L extends string> = Record<L, string | number>;

interface Branch<L extends string> {
  below: Map<string | number, Branch<L>>;
  series?: { labels: Labels<L>; numbers: Float64Array };
}

/** A metric's numbers for each set of labels. prom-client builds a key for every update, which takes ten times as long. */
export class Series<L extends string> {
  readonly all: { labels: Labels<L>; numbers: Float64Array }[] = [];
  readonly #names: readonly L[];
  readonly #width: number;
  readonly #root: Branch<L> = { below: new Map() };

  constructor(names: readonly L[], width: number) {
    this.#names = names;
    this.#width = width;
  }

  of(labels: Labels<L>): Float64Array {
    let branch = this.#root;
    for (const name of this.#names) {
      let next = branch.below.get(labels[name]);
      if (!next) {
        next = { below: new Map() };
        branch.below.set(labels[name], next);
      }
      branch = next;
    }
    if (!branch.series) {
      branch.series = { labels, numbers: new Float64Array(this.#width) };
      this.all.push(branch.series);
    }
    return branch.series.numbers;
  }
}
