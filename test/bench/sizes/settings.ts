import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DIFFICULTIES, TASKS } from '../../../libs/classify/labels.ts';
import { writeConfig } from '../../support/config-folder.ts';
import { until } from '../../support/until.ts';
import { newText, SENTENCES } from '../gateways/texts.ts';
import type { Bench } from './bench.ts';

const question = (model: string) => ({ model, max_tokens: 100, messages: [{ role: 'user', content: newText() }] });

/** 1,000 requests, 16 at a time. */
async function load({ call }: Bench, model: string, client = (_n: number) => 'app', count = 1000): Promise<void> {
  let next = 0;
  const caller = async () => {
    while (next < count) await call('POST', '/v1/chat/completions', question(model), client(next++));
  };
  await Promise.all(Array.from({ length: 16 }, caller));
}

/** From the saving of a file until the change is in force. */
async function timeEdit({ gateway, time }: Bench, file: string, size: string, edit: (text: string) => string) {
  const control = gateway.processes[0]!;
  await time(`Edit \`${file}\``, size, async () => {
    const from = control.lines.length;
    const text = await readFile(join(gateway.configDir, file), 'utf8');
    await writeConfig(gateway.configDir, { files: { [file]: edit(text) } });
    await control.logged(/the configuration is published/, from);
  });
}

export async function clients(bench: Bench): Promise<void> {
  const { gateway, time, call } = bench;
  for (const count of [10, 1000, 10_000]) {
    const size = `${count} clients`;
    const names = ['app', ...Array.from({ length: count }, (_, n) => `client-${n}`)];
    await gateway.configure({
      clients: Object.fromEntries(names.map((name) => [name, { budget: { daily_usd: 1000 } }])),
    });
    await timeEdit(bench, 'clients.yaml', size, (text) =>
      text.replace(/daily_usd: (\d+)/, (_, usd) => `daily_usd: ${Number(usd) + 1}`),
    );
    await timeEdit(bench, 'profiles.yaml', size, (text) => text.replace(/name: hard\w*/, '$&1'));
    await time('Add a client', size, () => call('POST', '/system/router/clients', { name: randomUUID().slice(0, 8) }));
    const spread = () => load(bench, 'acme/big', (n) => `client-${n % count}`, 10_000);
    await time('10,000 requests, spread over the clients', size, spread, undefined, 1);
    await time('1,000 requests of one client', size, () => load(bench, 'acme/big'));
    for (const path of [
      '/metrics',
      '/system/status',
      '/system/router',
      '/system/router/stats',
      '/system/usage?by=client',
    ]) {
      await time(`\`GET ${path}\``, size, () => call('GET', path), undefined, 5);
    }
  }
}

export async function rules(bench: Bench): Promise<void> {
  const { gateway, time, call } = bench;
  for (const count of [5, 50, 500]) {
    const size = `${count} rules`;
    const missed = Array.from({ length: count - 1 }, (_, n) => ({
      name: `rule ${n}`,
      when: { task: [TASKS[n % TASKS.length]], clients: ['app'], prompt_tokens_over: 1e6 - n },
      route: 'claude/big',
    }));
    const auto = { local_model: '*', rules: [...missed, { name: 'last', route: 'acme/big' }] };
    await gateway.configure({ profiles: { profiles: { auto } } });
    await timeEdit(bench, 'profiles.yaml', size, (text) => text.replace('name: last', '$&1'));
    await time('1,000 requests, `auto`', size, () => load(bench, 'auto'));
    await time('Explain', size, () =>
      call('POST', '/system/router/explain', { client: 'app', request: question('auto') }),
    );
  }
}

export async function examples(bench: Bench): Promise<void> {
  const { gateway, time, call } = bench;
  for (const count of [50, 500, 5000]) {
    const size = `${count} examples`;
    const list = Array.from({ length: count }, (_, n) => ({
      text: `${SENTENCES[n % SENTENCES.length]} ${randomUUID()}`,
      task: TASKS[n % TASKS.length],
      difficulty: DIFFICULTIES[n % DIFFICULTIES.length],
    }));
    const learn = async () => {
      await gateway.configure({ files: { 'examples.jsonl': list.map((one) => JSON.stringify(one)).join('\n') } });
      const { text } = list.at(-1)!;
      const isNeighbour = async () =>
        (await call('POST', '/system/router/classify', { text })).includes(text.slice(-36));
      await until('the last example is in use', isNeighbour, 600_000);
    };
    await time('New examples, until they are in use', size, learn, undefined, 1);
    await time('1,000 requests, `auto`', size, () => load(bench, 'auto'));
    await time('`GET /system/router/examples`', size, () => call('GET', '/system/router/examples'));
  }
}
