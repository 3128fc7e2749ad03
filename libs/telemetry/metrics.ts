import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';

const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600];

type Reading<L extends string> = () => Iterable<readonly [labels: Record<L, string>, value: number]>;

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

  counter<L extends string>(name: string, help: string, labelNames: readonly L[] = []): Counter<L> {
    return new Counter({ name: `turnout_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  seconds<L extends string>(name: string, help: string, labelNames: readonly L[] = []): Histogram<L> {
    const registers = [this.registry];
    return new Histogram({ name: `turnout_${name}_seconds`, help, labelNames, buckets: SECONDS, registers });
  }

  /** A counter that something else keeps, read when Prometheus asks. */
  total<L extends string>(name: string, help: string, labelNames: readonly L[], read: Reading<L>): void {
    new Counter({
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
