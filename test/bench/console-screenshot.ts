// Makes docs/console.png: the real starter model answers the local requests, and a simulated provider the others.
import { readFile } from 'node:fs/promises';
import { packagePath } from '../../libs/common/package-path.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { startStarter } from '../../libs/setup/starter.ts';
import { launchBrowser, signIn } from '../support/browser.ts';
import { PROVIDER_KEY } from '../support/config-folder.ts';
import { Gateway } from '../support/gateway.ts';
import { startOwnRedis } from '../support/own-redis.ts';
import { until } from '../support/until.ts';
import { startProvider } from '../upstreams/provider.ts';

const REQUESTS = 66;
const AT_ONCE = 3;
const rules = [
  { name: 'secrets stay local', when: { sensitive: true }, route: 'local' },
  { name: 'hard work', when: { difficulty: ['hard'] }, route: 'simulated/big' },
  { name: 'everything else', route: 'local' },
];
const clients = {
  agents: { budget: { daily_usd: 0.02, monthly_usd: 0.2 } },
  support: { budget: { daily_usd: 0.01, monthly_usd: 0.1 } },
};

const lines = (await readFile(packagePath('test/bench/short-requests.jsonl'), 'utf8')).trim().split('\n');
const prompts: string[] = lines.map((_, at) => JSON.parse(lines[(at * 37) % lines.length]!).text);
const redis = await startOwnRedis();
const starter = await startStarter(readSettings({}, process.env), console.log);
const provider = await startProvider({ key: PROVIDER_KEY });
const browser = await launchBrowser();
provider.script = { tokens: 32, delayMs: 900 };
const gateway = await Gateway.start({
  redisUrl: redis.url,
  clients,
  providers: { simulated: { upstream: provider } },
  profiles: { profiles: { auto: { local_model: '*', rules } } },
  env: { TURNOUT_LLAMA_SWAP_URL: starter.url, TURNOUT_LLAMA_SWAP_KEY: starter.key, TURNOUT_NODE_NAME: 'node-1' },
});

async function ask(at: number): Promise<void> {
  const client = at % 3 === 0 ? 'support' : 'agents';
  const response = await gateway.chat('auto', prompts[at % prompts.length], { max_tokens: 32 }, { client });
  if (!response.ok) throw new Error(await response.text());
  await response.text();
}

try {
  await gateway.system('PUT', '/router/budget', { daily_usd: 0.03, monthly_usd: 0.3 });
  let sent = 0;
  const keepAsking = async () => {
    while (sent < REQUESTS) await ask(sent++);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, keepAsking));
  await until('all are on record', async () => (await gateway.decisions()).length === REQUESTS);

  const page = await browser.newPage({ viewport: { width: 1280, height: 940 }, deviceScaleFactor: 1.1 });
  await page.goto(`${gateway.url}/console`);
  // Long answers keep the node at work while the picture is taken.
  for (let at = 0; at < AT_ONCE; at++) {
    const long = { max_tokens: 2000, ignore_eos: true };
    gateway.chat('starter', `Tell story ${at}.`, long, { client: 'agents' }).catch(() => undefined);
  }
  await signIn(page);
  await page.getByText('2 of 2').waitFor();
  for (const name of ['Routes today', 'Latest decisions']) {
    await page.getByRole('region', { name }).getByRole('table').waitFor();
  }
  await page.screenshot({ path: packagePath('docs/console.png') });
} finally {
  await Promise.all([browser.close(), gateway.stop(), starter.stop(), provider.close()]);
  await redis.stop();
}
