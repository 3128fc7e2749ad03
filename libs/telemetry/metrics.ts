import { collectDefaultMetrics, Gauge, type Metric, Registry, Counter as Total } from 'prom-client';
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
function histogramValues(name: string, labels: object, numbers: Float64Array): object[] {
  let count = 0;
  const buckets = [...SECONDS, '+Inf'].map((le, index) => {
    count += numbers[index] as number;
    return { metricName: `${name}_bucket`, labels: { le, ...labels }, value: count };
  });
  const sum = { metricName: `${name}_sum`, labels, value: numbers.at(-1) };
  return [...buckets, sum, { metricName: `${name}_count`, labels, value: count }];
}

/** One process's metrics. Label values come from the configuration or the fleet, never from a caller. */
export class Metrics {
  readonly registry = new Registry();

  constructor() {
    collectDefaultMetrics({ register: this.registry, prefix: 'turnout_', eventLoopMonitoringPrecision: 100 });
    // These are gauges, which Prometheus does not allow to end in `_total`.
    for (const kind of ['handles', 'requests', 'resources']) {
      this.registry.removeSingleMetric(`turnout_nodejs_active_${kind}_total`);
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
    const get = (): object => {
      const values = series.all.flatMap(({ labels, numbers }) => histogramValues(name, labels, numbers));
      return { name, help, type: 'histogram', values };
    };
    this.registry.registerMetric({ name, get } as unknown as Metric);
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
    new Total({
      name: `turnout_${name}_total`,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        this.reset();
        for (const [labels, value] of read()) this.inc(labels, value);
      },
    });
  }

  /** A gauge that is read when Prometheus asks, so it costs a request nothing and cannot drift. */
  gauge<L extends string>(name: string, help: string, labelNames: readonly L[], read: Reading<L>): void {
    new Gauge({
      name: `turnout_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        this.reset();
        for (const [labels, value] of read()) this.set(labels, value);
      },
    });
  }
}
