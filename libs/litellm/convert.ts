import { hash } from 'node:crypto';
import { own } from '../config/own.ts';
import type { Environment } from '../config/settings.ts';
import type { Additions } from '../config-writer/additions.ts';
import type { Fields } from '../config-writer/merge-patch.ts';
import { compact, type Defaults, type Deployment, positiveWhole, readDeployment } from './deployment.ts';
import { convertModels } from './models.ts';
import { type Note, type Reading, Section } from './section.ts';

const DAYS_PER_UNIT: Readonly<Record<string, number>> = { s: 1 / 86_400, m: 1 / 1440, h: 1 / 24, d: 1, w: 7, mo: 30 };
const PERIOD_WORDS: Readonly<Record<string, string>> = { hourly: '1h', daily: '1d', weekly: '7d', monthly: '30d' };
const GUESSABLE_KEY_CHARS = 16;

export interface Conversion {
  additions: Additions;
  /** Settings that were not carried. */
  lost: Note[];
  /** Settings that were carried, and work another way or need a step. */
  changed: Note[];
}

/** Turnout's periods are days and months. Any other becomes the same rate of spend in one of those. */
function readBudget(section: Section): Fields | undefined {
  const usd = section.number('max_budget');
  const duration = section.text('budget_duration') ?? '';
  if (!usd) return undefined;
  const [, count, unit = ''] = /^(\d+)\s*(mo|[smhdw])$/.exec(own(PERIOD_WORDS, duration) ?? duration) ?? [];
  const days = Number(count) * (DAYS_PER_UNIT[unit] ?? 0);
  if (!days) section.change('it has no budget_duration that Turnout knows, and now renews monthly', 'max_budget');
  const [field, periodDays] = days && days < 30 ? ['daily_usd', 1] : ['monthly_usd', 30];
  // A period of minutes is a rate limit, and scaling it up would allow a day's worth at once.
  const amount = Number((usd * Math.min(1, periodDays / (days || 30))).toPrecision(6));
  if (days && days !== periodDays) section.change(`it becomes ${field}: ${amount}`, 'max_budget');
  return { [field]: amount };
}

function readCache(settings: Section): Fields | undefined {
  if (!/^(true|yes|on)$/i.test(settings.text('cache') ?? '')) return undefined;
  const params = settings.section('cache_params');
  if (params.text('type')?.includes('semantic')) params.change('only exact matches are served', 'type');
  const cache = { ttl_seconds: positiveWhole(params.number('ttl')) };
  params.close();
  return cache;
}

/** The master key becomes a client's key, so that programs which use it go on working. It gets no admin rights. */
function readClients(general: Section, settings: Section, env: Environment): Additions['clients'] {
  const key = general.has('master_key') ? general.text('master_key') : env.LITELLM_MASTER_KEY;
  if (!key) {
    general.change(
      "there is none, and a caller needs a client's key: turnout clients add NAME --policy hybrid",
      'master_key',
    );
    if (readCache(settings))
      settings.lose('it is set for each client: turnout clients set NAME --cache-seconds', 'cache');
    return {};
  }
  const advice = key.length < GUESSABLE_KEY_CHARS ? '. It is easy to guess: turnout clients rotate litellm' : '';
  general.change(`it is now the key of the client litellm, and opens no admin route${advice}`, 'master_key');
  const limits = compact({ concurrency: positiveWhole(general.number('global_max_parallel_requests')) });
  return { litellm: { key_sha256: hash('sha256', key), policy: 'hybrid', limits, cache: readCache(settings) } };
}

function readDeployments(top: Section, defaults: Defaults, reading: Reading): Deployment[] {
  return top.list('model_list').flatMap((entry, index) => {
    const { model_name: name = '', litellm_params: params, ...rest } = Object(entry);
    const item = new Section(`model_list[${index}] (${name})`, { ...rest, litellm_params: params }, reading);
    return readDeployment(item, String(name ?? ''), params?.litellm_credential_name, defaults) ?? [];
  });
}

/** Turns the data of a LiteLLM proxy's config.yaml into additions to a configuration. */
export function convertLitellm(file: Fields, processEnv: Environment): Conversion {
  const { environment_variables: written, ...rest } = file;
  const variables = Object.fromEntries(
    Object.entries(Object(written)).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  );
  const reading: Reading = { env: { ...processEnv, ...variables }, lost: [], changed: [] };
  const top = new Section('', rest, reading);
  const settings = top.section('litellm_settings');
  const router = top.section('router_settings');
  const general = top.section('general_settings');
  if (written) top.change('only those that a carried setting names are used', 'environment_variables');

  const defaults: Defaults = {
    variables,
    env: reading.env,
    credentials: new Map(
      top
        .list('credential_list')
        .map(Object)
        .map((entry) => [entry.credential_name ?? '', Object(entry.credential_values)]),
    ),
    timeoutSeconds: router.number('timeout') || settings.number('request_timeout') || undefined,
  };
  const additions: Additions = {
    ...convertModels(readDeployments(top, defaults, reading), top, [router, settings]),
    clients: readClients(general, settings, reading.env),
    budget: readBudget(settings) ?? readBudget(general),
  };
  for (const section of [settings, router, general, top]) section.close();
  return { additions: JSON.parse(JSON.stringify(additions)), lost: reading.lost, changed: reading.changed };
}
