import { collectDefaultMetrics, Registry } from 'prom-client';
import { exposition, type Family, type Sample } from './exposition.ts';
import { type Labels, Series } from './series.ts';

const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600];

type Reading<L extends string> = () => Iterable<readonly [labels: Labels<L>, value: number]>;

export interface Counter<L extends string> {
  inc(labels: Labels<L>, amount?: number): void;
}

export interface Histogram<L extends string> {
  observe(labels: Labels<L>, seconds: number): void;
}

function add(numbers: Float64Array, index: number, amount: number): void {
  numbers[index] = (numbers[index] as number) + amount;
}

/** A histogram's lines, from the count in each bucket and then the sum. */
function histogramSamples(labels: object, numbers: Float64Array): Sample[] {
  let count = 0;
  const buckets = [...SECONDS, '+Inf'].map((le, index): Sample => {
    count += numbers[index] as number;
    return [{ le, ...labels }, count, '_bucket'];
  });
  return [...buckets, [labels, numbers.at(-1) as number, '_sum'], [labels, count, '_count']];
}

/** One process's metrics. Label values come from the configuration or the fleet, never from a caller. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType = this.#registry.contentType;
  readonly #families: (() => Family)[] = [];

  constructor() {
    collectDefaultMetrics({ register: this.#registry, prefix: 'turnout_', eventLoopMonitoringPrecision: 100 });
    // These are gauges, which Prometheus does not allow to end in `_total`.
    for (const kind of ['handles', 'requests', 'resources']) {
      this.#registry.removeSingleMetric(`turnout_nodejs_active_${kind}_total`);
    }
  }

  counter<L extends string>(name: string, help: string, labelNames: readonly L[]): Counter<L> {
    const series = new Series(labelNames, 1);
    this.total(name, help, labelNames, () => series.all.map(({ labels, numbers }) => [labels, numbers[0] as number]));
    return { inc: (labels, amount = 1) => add(series.of(labels), 0, amount) };
  }

  seconds<L extends string>(brief: string, help: string, labelNames: readonly L[] = []): Histogram<L> {
    const name = `turnout_${brief}_seconds`;
    const series = new Series(labelNames, SECONDS.length + 2);
    this.#families.push(() => {
      const samples = series.all.flatMap(({ labels, numbers }) => histogramSamples(labels, numbers));
      return { name, help, type: 'histogram', samples };
    });
    return {
      observe(labels, seconds) {
        const numbers = series.of(labels);
        let bucket = 0;
        while (seconds > (SECONDS[bucket] ?? Infinity)) bucket++;
        add(numbers, bucket, 1);
        add(numbers, SECONDS.length + 1, seconds);
      },
    };
  }

  /** A counter that something else keeps, read when Prometheus asks. */
  total<L extends string>(name: string, help: string, labelNames: readonly L[], read: Reading<L>): void {
    this.#add(`turnout_${name}_total`, help, 'counter', labelNames, read);
  }

  /** A gauge that is read when Prometheus asks, so it costs a request nothing and cannot drift. */
  gauge<L extends string>(name: string, help: string, labelNames: readonly L[], read: Reading<L>): void {
    this.#add(`turnout_${name}`, help, 'gauge', labelNames, read);
  }

  /** Everything is read at one moment, and written out bit by bit. */
  async page(): Promise<Buffer> {
    const families = this.#families.map((read) => read());
    return Buffer.concat([Buffer.from(await this.#registry.metrics()), await exposition(families)]);
  }

  #add<L extends string>(
    name: string,
    help: string,
    type: Family['type'],
    labelNames: readonly L[],
    read: Reading<L>,
  ): void {
    const zero: Sample[] = labelNames.length === 0 ? [[{}, 0]] : [];
    this.#families.push(() => ({ name, help, type, samples: [...zero, ...read()] }));
  }
}
