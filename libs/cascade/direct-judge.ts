import { existsSync } from 'node:fs';
import { loadConfig } from '../config/load.ts';
import { parseConfig } from '../config/parse.ts';
import type { Environment } from '../config/settings.ts';
import { findSecrets } from '../routing/secrets/scan.ts';
import type { Asker } from '../routing/tiers/cascade.ts';
import { judgeRequest, judgeVerdict } from '../routing/tiers/judge.ts';
import type { Router } from '../routing/tiers/router.ts';

/** The command line's judge: any server of the Messages API, a Turnout gateway included. It is sent no secret. */
export async function directJudge(router: Router, model: string, configDir: string, env: Environment): Promise<Asker> {
  // A judge that was meant to be local must not turn into a call to Anthropic.
  const name = env.ANTHROPIC_BASE_URL ? model : /^(?:anthropic\/)?(claude-.*)/.exec(model)?.[1];
  if (!name) throw new Error(`${model} is not a model of Anthropic's; name its server in ANTHROPIC_BASE_URL`);
  const key = env.ANTHROPIC_API_KEY;
  if (!key) throw new Error('ANTHROPIC_API_KEY is not set');
  const { config } = existsSync(configDir) ? await loadConfig(configDir, {}) : parseConfig({});
  if (!config) throw new Error(`the sensitive words are unknown, since ${configDir} is not valid; run turnout check`);
  const url = `${(env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com').replace(/\/+$/, '')}/v1/messages`;

  return async (task) => {
    if (findSecrets({ messages: [{ role: 'user', content: task }] }, config).length > 0) {
      throw new Error('the task holds a secret, so it was not sent');
    }
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-api-key': key, 'anthropic-version': '2023-06-01' },
      body: JSON.stringify(judgeRequest(router, name, task)),
      redirect: 'error',
      signal: AbortSignal.timeout(Math.ceil(router.spec.judge.timeout_seconds * 1000)),
    });
    const body = await response.text();
    if (!response.ok) throw new Error(`its server answered with status ${response.status}`);
    return judgeVerdict(router, body);
  };
}
