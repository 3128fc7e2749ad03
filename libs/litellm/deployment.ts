import { shown } from '../config/issue.ts';
import { own } from '../config/own.ts';
import { modelIdSchema } from '../config/schemas/fields.ts';
import { providerSchema } from '../config/schemas/providers.ts';
import type { Environment } from '../config/settings.ts';
import { VENDORS } from '../config/vendors.ts';
import { keySchema } from '../config-writer/additions.ts';
import type { Fields } from '../config-writer/merge-patch.ts';
import { type Section, variableNamedBy } from './section.ts';

const LOCAL_SERVERS = ['ollama', 'ollama-chat', 'hosted-vllm', 'lm-studio', 'llamafile'];
const WITHOUT_USUAL_ADDRESS = ['openai-like', 'litellm-proxy', 'azure'];
const SPELLINGS: Readonly<Record<string, string>> = {
  'text-completion-openai': 'openai',
  'custom-openai': 'openai',
  'openai-like': 'openai',
  'litellm-proxy': 'openai',
};
const PRICE_FIELDS = {
  input: 'input_cost_per_token',
  output: 'output_cost_per_token',
  cache_read: 'cache_read_input_token_cost',
  cache_write: 'cache_creation_input_token_cost',
};

/** One entry of `model_list`. */
export interface Deployment {
  name: string;
  /** The upstream's name for it. `*` stands for all of a provider's models. */
  model: string;
  order: number;
  embedding: boolean;
  /** Absent for a server of the user's own. */
  provider?: { vendor: string; entry: Fields; key?: string };
  price?: Fields;
}

/** What the rest of the file says that bears on a deployment. */
export interface Defaults {
  credentials: ReadonlyMap<unknown, Fields>;
  /** The file's own `environment_variables`. */
  variables: Fields;
  /** Those, over the process's. */
  env: Environment;
  timeoutSeconds?: number;
}

interface Address {
  base?: string;
  /** An address in a vendor's variable goes with the key in that vendor's variable. */
  keyVariable?: string;
}

/** Undefined if no field is set. */
export function compact(fields: Fields): Fields | undefined {
  const set = Object.entries(fields).filter(([, value]) => value !== undefined);
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

export const positiveWhole = (value: number | undefined): number | undefined => (value ? Math.ceil(value) : undefined);

function splitModel(written: string, stated: string | undefined): [vendor: string | undefined, model: string] {
  const [, prefix, rest = ''] = /^(.+?)\/(.*)$/.exec(written) ?? [];
  if (stated) return [stated, prefix === stated ? rest : written];
  if (prefix) return [prefix, rest];
  if (written.startsWith('claude-')) return ['anthropic', written];
  return [/^(gpt-|o\d|chatgpt-|text-embedding-|ft:gpt-)/.test(written) ? 'openai' : undefined, written];
}

function endpoint(vendor: string, base: string | undefined): Fields | undefined {
  if (vendor === 'azure' && base && URL.canParse(base)) {
    return {
      type: 'openai',
      base_url: `${new URL(base).origin}/openai/v1`,
      catalog: 'azure',
      key_env: 'AZURE_API_KEY',
    };
  }
  const known = own(VENDORS, vendor);
  if (!known || !base || base.startsWith(`${new URL(known.base_url).origin}/`)) return known && { ...known };
  // Neither the vendor's prices nor its usual key belong to another host.
  return { type: known.type, base_url: base.replace(/(\/v1\/messages|\/chat\/completions)?\/*$/, '') };
}

/** LiteLLM looks here for a deployment that states no address. To miss that would send its key to the vendor. */
function baseVariable(stem: string, env: Environment): string | undefined {
  const names = [`${stem}_API_BASE`];
  if (stem === 'OPENAI') names.unshift('OPENAI_BASE_URL');
  if (stem === 'ANTHROPIC') names.push('ANTHROPIC_BASE_URL');
  return names.find((name) => own(env, name));
}

function readKey(
  params: Section,
  usual: string | undefined,
  { variables }: Defaults,
): { key?: string; key_env?: string } {
  const written = params.take('api_key');
  const variable = written === undefined ? usual : variableNamedBy(written);
  const value = variable === undefined ? written : own(variables, variable);
  if (value === undefined || value === null) return variable ? { key_env: variable } : {};
  return { key: keySchema.safeParse(String(value)).data ?? params.lose('it is not a key', 'api_key') };
}

function readPrice(params: Section, info: Section): Fields | undefined {
  const rates = Object.entries(PRICE_FIELDS).map(([ours, theirs]) => {
    const [perToken] = [params.number(theirs), info.number(theirs)].filter((rate) => rate !== undefined);
    return [ours, perToken === undefined ? undefined : Number((perToken * 1e6).toPrecision(12))];
  });
  return compact({
    ...Object.fromEntries(rates),
    context: positiveWhole(info.number('max_input_tokens')),
    max_output: positiveWhole(info.number('max_output_tokens')),
  });
}

/** Undefined if one is needed, or written, and cannot be read. */
function readAddress(vendor: string, params: Section, { env }: Defaults): Address | undefined {
  const field = ['base_url', 'api_base'].find((name) => params.has(name));
  if (field) {
    const base = params.text(field);
    return base === undefined ? undefined : { base };
  }
  const stem = vendor
    .replace(/^(text-completion|custom)-|-chat$/, '')
    .toUpperCase()
    .replaceAll('-', '_');
  const variable = baseVariable(stem, env);
  if (!variable) return WITHOUT_USUAL_ADDRESS.includes(vendor) ? undefined : {};
  params.change(`it is taken from ${variable}, as LiteLLM does`, 'api_base');
  return { base: own(env, variable), keyVariable: `${stem}_API_KEY` };
}

function readProvider(
  vendor: string,
  { base, keyVariable }: Address,
  item: Section,
  params: Section,
  defaults: Defaults,
): Deployment['provider'] {
  const place = endpoint(vendor, base);
  if (!place) return item.lose(`Turnout has no address and protocol for ${shown(vendor) || 'this model'}`);
  const usual = (place.key_env as string | undefined) ?? keyVariable;
  const { key, key_env } = readKey(params, usual, defaults);
  const limit = (name: string): number | undefined => positiveWhole(params.number(name) ?? item.number(name));
  const entry = compact({
    ...place,
    key_env,
    limits: compact({ requests_per_minute: limit('rpm'), tokens_per_minute: limit('tpm') }),
    concurrency: limit('max_parallel_requests'),
    timeout_seconds: params.number('timeout') || defaults.timeoutSeconds,
  }) as Fields;
  const [issue] = providerSchema.safeParse(entry).error?.issues ?? [];
  if (issue) return item.lose(`its ${issue.path.join('.')} cannot be used: ${issue.message}`);
  if (!key && !key_env) item.change('it has no api_key. Give its provider one with turnout providers set');
  return { vendor, entry, key };
}

/** Plain http to another machine is no provider's. */
const isOwnServer = (vendor: string, base = ''): boolean =>
  LOCAL_SERVERS.includes(vendor) || /^http:\/\/(?!(localhost|127\.[\d.]+|\[::1\])([:/]|$))/.test(base);

const serverOf = (base = ''): string => (URL.canParse(base) ? new URL(base).origin : 'http://127.0.0.1:11434');

/** Undefined, with a note, for a deployment that cannot be carried. */
export function readDeployment(
  item: Section,
  name: string,
  credential: unknown,
  defaults: Defaults,
): Deployment | undefined {
  const params = item.section('litellm_params', defaults.credentials.get(credential));
  const info = item.section('model_info');
  if (params.take('litellm_credential_name') !== undefined && !defaults.credentials.has(credential)) {
    return item.lose('its credential, which may hold its address, is not in credential_list');
  }
  if (params.take('mock_response') !== undefined) return item.lose('it is a mock');
  const [prefix, model] = splitModel(params.text('model') ?? '', params.text('custom_llm_provider'));
  if (![name, model].every((id) => modelIdSchema.safeParse(id).success)) {
    return item.lose('it needs a model_name and a model, each without spaces');
  }
  const spelled = prefix?.replaceAll('_', '-') ?? '';
  const vendor = own(SPELLINGS, spelled) ?? spelled;
  const address = readAddress(spelled, params, defaults);
  if (!address) return item.lose('its api_base is not known');
  const { base } = address;

  const mode = info.text('mode') ?? (/embed/.test(model) ? 'embedding' : 'chat');
  if (!['chat', 'completion', 'embedding', 'responses'].includes(mode))
    return item.lose(`Turnout does not serve the mode ${shown(mode)}`);
  const deployment: Deployment = {
    name,
    model,
    order: params.number('order') ?? Infinity,
    embedding: mode === 'embedding',
  };
  if (isOwnServer(vendor, base)) {
    item.change(`it is a local model. Run an executor with TURNOUT_LLAMA_SWAP_URL=${serverOf(base)}`);
  } else {
    deployment.provider = readProvider(vendor, address, item, params, defaults);
    if (!deployment.provider) return undefined;
    deployment.price = readPrice(params, info);
  }
  info.take('id');
  for (const section of [item, params, info]) section.close();
  return deployment;
}
