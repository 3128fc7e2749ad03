import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath } from '../../libs/common/package-path.ts';
import { ROLES } from '../../libs/fleet/advert.ts';
import { program } from '../support/programs.ts';

const SECRETS = { REDIS_PASSWORD: 'one', GRAFANA_PASSWORD: 'two' };

let compose = '';
beforeAll(async () => {
  compose = await program('compose');
});

function config(env: Record<string, string>, ...flags: string[]) {
  const args = ['--env-file', '/dev/null', '-f', 'docker-compose.yml', ...flags, 'config', '--format', 'json'];
  const { status, stdout, stderr } = spawnSync(compose, args, { cwd: packagePath(), env, encoding: 'utf8' });
  return { stderr, services: (status === 0 ? JSON.parse(stdout).services : {}) as Record<string, any> };
}

const published = (services: Record<string, any>): string[] =>
  Object.entries(services).flatMap(([name, { ports = [] }]) => ports.map(({ host_ip }: any) => `${name} ${host_ip}`));

test('each role is a service that Prometheus scrapes, and only three ports are published, on loopback', () => {
  const { services, stderr } = config(SECRETS);
  expect(stderr).toBe('');
  for (const role of ROLES) expect(services[role].command).toEqual(['serve', '--roles', role]);
  const { scrape_configs } = parse(readFileSync(packagePath('deploy/prometheus/prometheus.yml'), 'utf8'));
  expect(scrape_configs[0].dns_sd_configs[0].names).toEqual(ROLES);
  expect(published(services)).toEqual(['control 127.0.0.1', 'grafana 127.0.0.1', 'ingress 127.0.0.1']);
});

test.each(Object.keys(SECRETS))('%s has no default', (name) => {
  expect(config({ ...SECRETS, [name]: '' }).stderr).toContain(`Put ${name} in .env`);
});

test('the profiles keep to loopback, and remote nodes get only a durable Redis over TLS', () => {
  const flags = ['-f', 'deploy/compose/remote-nodes.yml', '--profile', 'gpu', '--profile', 'open-webui'];
  const { services } = config({ ...SECRETS, REDIS_ADDRESS: '192.0.2.1' }, ...flags);
  expect(published(services).filter((port) => !port.endsWith('127.0.0.1'))).toEqual(['redis 192.0.2.1']);
  const plain = config(SECRETS).services.redis.command.join(' ');
  expect(services.redis.command.join(' ')).toContain(`${plain} --tls-port ${services.redis.ports[0].target} `);
  expect(services.node.volumes ?? []).toEqual([]);
});
