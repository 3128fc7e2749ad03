import { z } from 'zod';
import { refuse } from '../../../libs/common/refuse.ts';
import { requestText } from '../../../libs/common/request-text.ts';
import { errorCode, readKeyFile } from '../../../libs/config/folder.ts';
import { keySchema } from '../../../libs/config-writer/additions.ts';
import { parseRecord } from '../../../libs/records/read-lines.ts';
import { createIfMissing, newKey } from '../../../libs/setup/first-config.ts';
import type { Control } from '../control.ts';
import type { SystemApi } from '../system-api.ts';

const urlSchema = z.url({ protocol: /^https?$/, error: 'give an http or https URL' });

const body = z.strictObject({
  api_key: keySchema.describe("The API key of one of Open WebUI's administrators. It is not kept."),
  url: urlSchema.optional().describe('Where Open WebUI is. By default, TURNOUT_OPEN_WEBUI_URL.'),
  turnout_url: urlSchema.optional().describe('Where Open WebUI finds Turnout. By default, where this request did.'),
});

/** Open WebUI's OpenAI connections. The three lists go by position. */
const connectionsSchema = z.object({
  ENABLE_OPENAI_API: z.boolean().nullish(),
  OPENAI_API_BASE_URLS: z.array(z.string()).default([]),
  OPENAI_API_KEYS: z.array(z.string()).default([]),
  OPENAI_API_CONFIGS: z.record(z.string(), z.looseObject({})).default({}),
});
type Connections = z.output<typeof connectionsSchema>;

function withTurnout(before: Connections, baseUrl: string, key: string): Connections {
  const urls = [...before.OPENAI_API_BASE_URLS];
  const keys = urls.map((_, index) => before.OPENAI_API_KEYS[index] ?? '');
  const known = urls.findIndex((url, index) => url.replace(/\/+$/, '') === baseUrl || keys[index] === key);
  const at = known < 0 ? urls.length : known;
  [urls[at], keys[at]] = [baseUrl, key];
  const configs = urls.map((url, index) => {
    // Older releases filed a connection's settings under its URL.
    const config = before.OPENAI_API_CONFIGS[index] ?? before.OPENAI_API_CONFIGS[url];
    if (index === at) return { ...config, enable: true, auth_type: 'bearer' };
    // Turning the whole feature on must not bring back a connection that was off with it.
    return before.ENABLE_OPENAI_API ? config : { ...config, enable: false };
  });
  return {
    ENABLE_OPENAI_API: true,
    OPENAI_API_BASE_URLS: urls,
    OPENAI_API_KEYS: keys,
    OPENAI_API_CONFIGS: Object.fromEntries(configs.flatMap((config, index) => (config ? [[index, config]] : []))),
  };
}

async function callOpenWebUi(url: string, adminKey: string, update?: Connections): Promise<Connections> {
  const { status, text } = await requestText(`${url.replace(/\/+$/, '')}/openai/config${update ? '/update' : ''}`, {
    method: update ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${adminKey}`, 'content-type': 'application/json' },
    body: update && JSON.stringify(update),
  });
  if (status === 401 || status === 403) {
    refuse(422, `Open WebUI refuses the key (${status}). It must be an administrator's, and API keys must be enabled.`);
  }
  const answer = status === 200 ? parseRecord<object>(text) : undefined;
  const connections = answer && 'ENABLE_OPENAI_API' in answer ? connectionsSchema.safeParse(answer).data : undefined;
  return connections ?? refuse(502, `That URL answered ${status}, and not as Open WebUI does.`);
}

async function ensureKey(path: string): Promise<string> {
  await createIfMissing(path, `${newKey()}\n`, 0o600).catch((error) =>
    refuse(409, `Cannot write the key of the client open-webui to ${path} (${errorCode(error)}).`),
  );
  return (await readKeyFile(path)) ?? refuse(409, `${path} is empty. Put a key in it, or delete it.`);
}

export function addOpenWebUiRoute(api: SystemApi, { settings, watcher, log }: Control): void {
  api.route(
    {
      method: 'PUT',
      path: '/integrations/open-webui',
      summary: 'Add Turnout to the connections of an Open WebUI',
      body,
      answer: z.object({ connected: z.literal(true), base_url: z.string() }),
    },
    async ({ body: { api_key, url = settings.openWebUiUrl, turnout_url }, reply: { request } }) => {
      if (url === undefined || !URL.canParse(url))
        return refuse(422, 'Give url, or set TURNOUT_OPEN_WEBUI_URL to one.');
      const baseUrl = (turnout_url ?? `${request.protocol}://${request.host}`).replace(/(\/v1)?\/*$/, '/v1');
      const before = await callOpenWebUi(url, api_key);
      const key = await ensureKey(settings.keyFiles.openWebui);
      await watcher.publish();
      await callOpenWebUi(url, api_key, withTurnout(before, baseUrl, key));
      log.info({ host: new URL(url).host }, 'an Open WebUI is connected');
      return { connected: true, base_url: baseUrl };
    },
  );
}
