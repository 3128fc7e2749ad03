import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { until } from '../support/until.ts';

/** A real Prometheus that scrapes four times a second. */
export async function startPrometheus(program: string, targets: string[], rules: string) {
  const dir = await mkdtemp(join(tmpdir(), 'turnout-prometheus-'));
  const config = {
    global: { scrape_interval: '250ms', evaluation_interval: '500ms' },
    rule_files: [rules],
    scrape_configs: [{ job_name: 'turnout', static_configs: [{ targets, labels: { service: 'turnout' } }] }],
  };
  await writeFile(join(dir, 'prometheus.yml'), stringify(config));
  const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', '--web.listen-address=127.0.0.1:0'];
  const child = spawn(program, args, { cwd: dir, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const address = await until('Prometheus is ready', () => {
    if (child.exitCode !== null) throw new Error(log);
    return log.includes('Server is ready') ? /"Listening on".* address=(\S+)/.exec(log)?.[1] : undefined;
  });

  const ask = async (path: string, query: Record<string, string> = {}): Promise<any> => {
    const answer: any = await (await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)).json();
    if (answer.status !== 'success') throw new Error(`${answer.error}: ${query.query}`);
    return answer.data;
  };
  const startedAt = Date.now();
  return {
    ask,
    /** Each series that a query has given since the start. */
    async history(query: string): Promise<{ metric: Record<string, string>; values: [number, string][] }[]> {
      const range = { start: `${startedAt / 1000}`, end: `${Date.now() / 1000}`, step: '0.25' };
      return (await ask('query_range', { query, ...range })).result;
    },
    async stop(): Promise<void> {
      child.kill('SIGKILL');
      await exited;
      await rm(dir, { recursive: true, force: true });
    },
  };
}
