import { Command, Option } from 'commander';
import { type Fields, mergePatch } from '../../../libs/config-writer/merge-patch.ts';
import type { ClientView } from '../../control/routes/clients.ts';
import { budgetLimit } from '../manage/budget-limit.ts';
import { amount, joined, names, setting, withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags, segment, withSystemOptions } from '../system/client.ts';
import { limitText } from '../system/numbers.ts';
import { show, table } from '../system/output.ts';

interface Flags extends SystemFlags {
  policy?: string;
  dailyUsd?: number;
  monthlyUsd?: number;
  conversationUsd?: number;
  models?: string[];
  cacheSeconds?: number;
  set?: Fields[];
}

type WithKey = ClientView & { key?: string };

const pathOf = (name: string): string => `/router/clients/${segment(name)}`;

function withSettings(command: Command): Command {
  return withAnswerOptions(command)
    .argument('<name>')
    .addOption(new Option('--policy <policy>', 'whether it may reach providers').choices(['local-only', 'hybrid']))
    .option('--daily-usd <usd>', 'its budget for a UTC day, or none', budgetLimit)
    .option('--monthly-usd <usd>', 'its budget for a UTC month, or none', budgetLimit)
    .option('--conversation-usd <usd>', 'the daily budget of each of its conversations, or none', budgetLimit)
    .option('--models <list>', 'the only models that it may ask for', names)
    .option('--cache-seconds <seconds>', 'the lifetime of its answer cache; 0 turns that off', amount)
    .option('--set <field=value>', 'any field of clients.yaml; null removes it', setting);
}

function settingsOf(flags: Flags): Fields {
  const budget = { daily_usd: flags.dailyUsd, monthly_usd: flags.monthlyUsd, conversation_usd: flags.conversationUsd };
  const cache = flags.cacheSeconds === 0 ? null : { ttl_seconds: flags.cacheSeconds };
  return joined([{ policy: flags.policy, budget, models: flags.models, cache }, ...(flags.set ?? [])]);
}

function clientTable(clients: readonly ClientView[]): string {
  return table(
    ['CLIENT', 'POLICY', 'DAILY', 'MONTHLY', 'CONVERSATION', 'MODELS', 'CACHE', 'STATE'],
    clients.map(({ name, policy, budget, models, cache, paused, key_set }) => [
      name,
      policy,
      ...[budget?.daily_usd, budget?.monthly_usd, budget?.conversation_usd].map(limitText),
      models?.join() ?? 'all',
      cache && `${cache.ttl_seconds} s`,
      paused ? 'paused' : key_set ? 'on' : 'no key',
    ]),
  );
}

const withItsKey = (client: WithKey): string =>
  clientTable([client]) + (client.key ? `\n\nIts key, which is not shown again:\n${client.key}` : '');

export function command(): Command {
  const list = withAnswerOptions(new Command('list').description('list the clients')).action(async (flags: Flags) => {
    show(flags, (await new SystemClient(flags).get<{ clients: ClientView[] }>('/router')).clients, clientTable);
  });
  const add = withSettings(
    new Command('add').description('create a client, local-only by default, and print its key'),
  ).action(async (name: string, flags: Flags) => {
    show(
      flags,
      await new SystemClient(flags).call<WithKey>('POST', '/router/clients', mergePatch({ name }, settingsOf(flags))),
      withItsKey,
    );
  });
  const set = withSettings(new Command('set').description("change some of a client's settings")).action(
    async (name: string, flags: Flags) => {
      show(flags, await new SystemClient(flags).call<WithKey>('PATCH', pathOf(name), settingsOf(flags)), withItsKey);
    },
  );
  const rotate = withAnswerOptions(new Command('rotate').description('print a new key, and end the old one'))
    .argument('<name>')
    .action(async (name: string, flags: Flags) => {
      show(flags, await new SystemClient(flags).call<WithKey>('POST', `${pathOf(name)}/key`), withItsKey);
    });
  const remove = withSystemOptions(new Command('remove').description('delete a client'))
    .argument('<name>')
    .action(async (name: string, flags: Flags) => {
      await new SystemClient(flags).call('DELETE', pathOf(name));
      console.log(`The client ${name} is deleted.`);
    });
  const clients = new Command('clients')
    .description('list and change who may call')
    .addCommand(list, { isDefault: true });
  return clients.addCommand(add).addCommand(set).addCommand(rotate).addCommand(remove);
}
