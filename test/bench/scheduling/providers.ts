import { PROVIDER_KEY } from '../../support/config-folder.ts';
import { startAnthropic } from '../../upstreams/anthropic.ts';
import { startProvider } from '../../upstreams/provider.ts';
import { chat, numbers, run, type Send, straightTo, through, withGateway } from './load.ts';

const MESSAGES = '/v1/messages';

export async function providerCache(redisUrl: string) {
  const bill = async (shared: boolean, direct: boolean) => {
    const upstream = await startAnthropic({ key: PROVIDER_KEY, record: false, script: { tokens: 100, delayMs: 200 } });
    const load = async (send: Send, model: string) => {
      const system = (n: number) => `Manual ${shared ? 0 : n}. `.padEnd(24_000, 'Follow the rules. ');
      const { failed } = await run(numbers(500), 64, (n) =>
        send(chat(model, `Question ${n}`, { system: system(n), max_tokens: 100 })),
      );
      return { dollars: upstream.bill.dollars, cacheWrites: upstream.bill.cacheWrites, failed };
    };
    const providers = { claude: { upstream, type: 'anthropic' } };
    const measured = direct
      ? load(straightTo([upstream], MESSAGES), 'big')
      : withGateway({ redisUrl, providers }, (gateway) => load(through(gateway, MESSAGES), 'claude/big'));
    return measured.finally(() => upstream.close());
  };
  const [turnout, baseline] = [await bill(true, false), await bill(true, true)];
  const [unshared, unsharedBaseline] = [await bill(false, false), await bill(false, true)];
  return {
    share: turnout.dollars / baseline.dollars,
    turnout,
    baseline,
    unsharedShare: unshared.dollars / unsharedBaseline.dollars,
  };
}

/** The providers' minute is shortened to this. */
const WINDOW_MS = 4000;
const PER_WINDOW = 100;
const TOKENS_EACH = 600;

/** Five windows' worth at once, through two ingresses and two executors. The first window's is there from the start. */
async function burst(redisUrl: string, type: 'openai' | 'anthropic', tightest: 'requests' | 'tokens') {
  const room = (unit: string) => PER_WINDOW * (unit === tightest ? 1 : 2);
  const options = {
    key: PROVIDER_KEY,
    record: false,
    script: { tokens: 100, delayMs: 200 },
    limits: { requests: room('requests'), tokens: room('tokens') * TOKENS_EACH, windowMs: WINDOW_MS },
  };
  const upstream = await (type === 'openai' ? startProvider(options) : startAnthropic(options));
  const layout = [
    ['control', 'router', 'ingress', 'executor'],
    ['ingress', 'executor'],
  ];
  return withGateway({ redisUrl, layout, providers: { acme: { upstream, type } } }, async (gateway) => {
    const urls = gateway.withRole('ingress').map(({ url }) => url);
    const { seconds, failed } = await run(numbers(5 * PER_WINDOW), 5 * PER_WINDOW, async (n) => {
      const response = await gateway.chat(
        'acme/big',
        `${n} `.padEnd(1990, 'word '),
        { max_tokens: 100 },
        { url: urls[n % 2] },
      );
      await response.arrayBuffer();
      return response.status;
    });
    const { refused } = upstream.limits;
    return {
      rateShare: (4 * WINDOW_MS + 200) / 1000 / seconds,
      refusedShare: refused / (refused + upstream.bill.calls),
      failed,
    };
  }).finally(() => upstream.close());
}

export async function limits(redisUrl: string) {
  return {
    openaiRequests: await burst(redisUrl, 'openai', 'requests'),
    openaiTokens: await burst(redisUrl, 'openai', 'tokens'),
    anthropicTokens: await burst(redisUrl, 'anthropic', 'tokens'),
  };
}
