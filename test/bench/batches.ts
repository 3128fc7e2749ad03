// The batch workloads, against simulated upstreams. Each prints its figures, and whether they meet its target.
// Usage: npx tsx test/bench/batches.ts [--lines N] [--bytes N] [--seed N] [WORKLOAD...]
import { parseArgs } from 'node:util';
import { bill } from './batches/bill.ts';
import { crashes } from './batches/crashes.ts';
import { diskFull } from './batches/disk-full.ts';
import { rate, scale } from './batches/size.ts';
import { swaps } from './batches/swaps.ts';
import { runWorkloads } from './workloads.ts';

const { values, positionals } = parseArgs({
  options: {
    lines: { type: 'string', default: '100000' },
    bytes: { type: 'string', default: '2000' },
    seed: { type: 'string', default: '1' },
  },
  allowPositionals: true,
});
const size = { lines: Number(values.lines), bytes: Number(values.bytes) };

await runWorkloads(positionals, {
  rate: (url) => rate(url, size),
  scale: (url) => scale(url, size),
  swaps,
  bill,
  crashes: (url) => crashes(url, Number(values.seed)),
  'disk-full': diskFull,
});
