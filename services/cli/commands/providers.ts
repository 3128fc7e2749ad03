import { text } from 'node:stream/consumers';
import { Command, Option } from 'commander';
import { own } from '../../../libs/config/own.ts';
import type { CatalogModels } from '../../../libs/config/schemas/catalog.ts';
import { VENDORS } from '../../../libs/config/vendors.ts';
import type { Fields } from '../../../libs/config-writer/merge-patch.ts';
import type { ProviderView } from '../../control/routes/providers.ts';
import { joined, names, setting, withAnswerOptions } from '../manage/options.ts';
import { SystemClient, type SystemFlags, segment, withSystemOptions } from '../system/client.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { show, table } from '../system/output.ts';

interface Flags extends SystemFlags {
  type?: string;
  baseUrl?: string;
  models?: string[];
  keyStdin?: boolean;
  verify: boolean;
  set?: Fields[];
}

type Providers = Record<string, ProviderView>;
type Priced = CatalogModels[string] & { id: string };

const pathOf = (name: string): string => `/router/providers/${segment(name)}`;

const listed = async (flags: SystemFlags): Promise<Providers> =>
  (await new SystemClient(flags).get<{ providers: Providers }>('/router')).providers;

function withSettings(command: Command): Command {
  return withAnswerOptions(command)
    .argument('<name>')
    .addOption(new Option('--type <type>', 'its protocol').choices(['openai', 'anthropic']))
    .option('--base-url <url>', 'the URL before the endpoint')
    .option('--models <list>', 'the models to list', names)
    .option('--key-stdin', 'read its key from standard input, and store it')
    .option('--no-verify', 'store the key without trying it')
    .option('--set <field=value>', 'any field of providers.yaml; null removes it', setting);
}

function providerTable(providers: Providers): string {
  const rows = Object.entries(providers).map(([name, { type, base_url, models, paused, key_set }]) => [
    name,
    type,
    base_url,
    paused ? 'paused' : key_set ? 'on' : 'no key',
    models.join() || undefined,
  ]);
  return rows.length > 0
    ? table(['PROVIDER', 'TYPE', 'URL', 'STATE', 'MODELS'], rows)
    : 'There is no provider. Add one with turnout providers add.';
}

async function store(method: 'POST' | 'PATCH', name: string, flags: Flags, usual: object = {}): Promise<void> {
  const api_key = flags.keyStdin ? (await text(process.stdin)).trim() : undefined;
  if (api_key === '') throw new Error('There is no key on standard input.');
  const body = joined([
    { ...usual },
    { type: flags.type, base_url: flags.baseUrl, models: flags.models, api_key },
    ...(flags.set ?? []),
  ]);
  const provider = await new SystemClient(flags).call<ProviderView>(
    method,
    `${pathOf(name)}?verify=${flags.verify}`,
    body,
  );
  show(flags, provider, () => providerTable({ [name]: provider }));
}

async function add(name: string, flags: Flags): Promise<void> {
  const vendor = own(VENDORS, name);
  const hasUrl = flags.baseUrl || flags.set?.some((fields) => 'base_url' in fields);
  if (!vendor && !hasUrl && flags.type !== 'anthropic') {
    throw new Error(`Give --base-url. A name alone is enough only for ${Object.keys(VENDORS).join(', ')}.`);
  }
  // The vendor's usual key must not go to another host.
  await store('POST', name, flags, vendor && !hasUrl ? vendor : { type: vendor?.type ?? 'openai' });
}

async function prices(
  id: string,
  search: string | undefined,
  flags: SystemFlags & { refresh?: boolean },
): Promise<void> {
  const client = new SystemClient(flags);
  if (flags.refresh) await client.call('POST', '/router/catalog/refresh');
  const { models } = await client.get<{ models: Priced[] }>(`/router/catalog/${segment(id)}`, { q: search });
  const rows = models.map(({ id: model, cost, context, max_output }) => [
    model,
    ...[cost?.input, cost?.output].map((usd) => (usd === undefined ? usd : dollars(usd))),
    ...[context, max_output].map((tokens) => tokens && grouped(tokens)),
  ]);
  show(flags, models, () => table(['MODEL', 'INPUT/M', 'OUTPUT/M', 'CONTEXT', 'MAX OUTPUT'], rows));
}

export function command(): Command {
  const list = withAnswerOptions(new Command('list').description('list the providers')).action(async (flags: Flags) =>
    show(flags, await listed(flags), providerTable),
  );
  const set = withSettings(new Command('set').description("change a provider's key or some of its settings"));
  const remove = withSystemOptions(new Command('remove').description('delete a provider and its key'))
    .argument('<name>')
    .action(async (name: string, flags: Flags) => {
      await new SystemClient(flags).call('DELETE', pathOf(name));
      console.log(`The provider ${name} is deleted.`);
    });
  const priceList = withAnswerOptions(new Command('prices').description('list the known prices of a provider'))
    .argument('<id>', 'its id at models.dev')
    .argument('[search]', 'a part of a model name')
    .option('--refresh', 'download them first');
  return new Command('providers')
    .description('list and change paid providers')
    .addCommand(list, { isDefault: true })
    .addCommand(withSettings(new Command('add').description('add a provider')).action(add))
    .addCommand(set.action((name: string, flags: Flags) => store('PATCH', name, flags)))
    .addCommand(remove)
    .addCommand(priceList.action(prices));
}
