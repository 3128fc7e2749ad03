// The speed of the tier router. Usage: npx tsx test/bench/tiers.ts [ROUTER_JSON], after a build.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { route } from 'turnout/tiers';
import { packagePath } from '../../libs/common/package-path.ts';
import { readLabelled } from '../../libs/routing/tiers/labelled.ts';

const specPath = process.argv[2] ?? packagePath('config', 'router.json');
const options = { spec: JSON.parse(readFileSync(specPath, 'utf8')) };
const evalset = readFileSync(packagePath('libs', 'cascade', 'sets', 'evalset.tsv'), 'utf8');
const tasks = readLabelled(evalset, Object.keys(options.spec.tiers)).rows.map(({ task }) => task);

function microsPerDecision(rounds: number): number {
  const start = process.cpuUsage();
  for (let round = 0; round < rounds; round++) for (const task of tasks) route(task, options);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / (rounds * tasks.length);
}

function medianMs(args: string[]): string {
  const times = Array.from({ length: 9 }, () => {
    const start = performance.now();
    execFileSync(process.execPath, args);
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[4]!.toFixed(0);
}

const cli = [packagePath('dist', 'services', 'cli', 'main.js'), 'route', '--spec', specPath];
microsPerDecision(100);
console.log(`library, rules only: ${microsPerDecision(1000).toFixed(2)} µs of CPU a decision`);
console.log(`node, doing nothing: ${medianMs(['-e', ''])} ms`);
console.log(`turnout route, a confident task: ${medianMs([...cli, 'fix a typo in the README'])} ms`);
console.log(`turnout route, an escalated task: ${medianMs([...cli, 'two people can book the same seat'])} ms`);
