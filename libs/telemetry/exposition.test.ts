import { Counter, Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { exposition, type Sample } from './exposition.ts';

test("a long page with odd labels reads as prom-client's does", async () => {
  const [name, help] = ['turnout_things_total', 'A "thing"\\\nor two.'];
  const samples: Sample[] = Array.from({ length: 5000 }, (_, n) => [
    { client: `é"\\\n${n % 4000}`, status: 200 },
    n / 7,
  ]);
  const registry = new Registry();
  const counter = new Counter({ name, help, labelNames: ['client', 'status'], registers: [registry] });
  for (const [labels, value] of samples) counter.inc(labels, value);
  expect(`${await exposition([{ name, help, type: 'counter', samples }])}`).toBe(`\n${await registry.metrics()}`);
});
