import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chatLines, submit } from '../support/batches.ts';
import { writeConfig } from '../support/config-folder.ts';
import { until } from '../support/until.ts';
import { nextCall, useGateway } from '../support/use-gateway.ts';

const scene = useGateway({
  clients: { app: { calibrate: true } },
  profiles: { calibration: { sample_rate: 1, no_seed: true }, profiles: { auto: { local_model: 'small' } } },
});

test('a start with a mistyped file and a new Redis fails no batch, and deletes no sample', async () => {
  const { gateway, node } = scene;
  const samples = () => readdir(join(gateway.dataDir, 'calibration/samples')).catch(() => []);
  await gateway.chat('auto');
  await until('there is a sample', async () => (await samples()).length === 1);
  node.script = { hold: 'headers' };
  const arriving = nextCall(node);
  const batch = await submit(gateway, chatLines(3, 'auto'), { client: 'default' });
  await arriving;

  const first = gateway.processes[0]!;
  await first.stop('SIGKILL');
  node.script = {};
  const clients = await readFile(join(gateway.configDir, 'clients.yaml'), 'utf8');
  await writeConfig(gateway.configDir, { files: { 'clients.yaml': `${clients}budgt: {}\n` } });
  const env = { ...first.env, TURNOUT_REDIS_PREFIX: `${gateway.env.TURNOUT_REDIS_PREFIX}-new` };
  await gateway.spawn(undefined, env);
  expect((await gateway.chat('small', 'Hi', {}, { client: 'default' })).status).toBe(200);
  // By the time that another process has joined, the first has looked for work more than once.
  await gateway.spawn(['classifier'], env);

  await gateway.configure({ files: { 'clients.yaml': clients } });
  const { output, errors } = await batch.ended();
  expect([output.length, errors.length, (await samples()).length]).toEqual([3, 0, 1]);
}, 60_000);
