import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROVIDER_KEY, writeConfig } from '../support/config-folder.ts';
import { manage } from '../support/run-cli.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';

const scene = useGateway({ layout: [['ingress', 'router', 'executor', 'control']] });

test("a LiteLLM proxy's callers go on working, with their key and their model names", async () => {
  const { gateway, provider } = scene;
  const files = {
    'litellm.yaml': `
include: [models.yaml]
router_settings: { fallbacks: [{ smart: [mine] }], routing_strategy: least-busy }
litellm_settings: { max_budget: 100, budget_duration: 30d }
general_settings: { master_key: the-key-that-callers-have }`,
    'models.yaml': `
model_list:
  - model_name: smart
    litellm_params: { model: openai/big, api_base: "${provider.url}/v1", api_key: ${PROVIDER_KEY}, rpm: 600 }
    model_info: { input_cost_per_token: 0.000002, output_cost_per_token: 0.00001 }
  - model_name: mine
    litellm_params: { model: hosted_vllm/small }`,
  };
  await writeConfig(gateway.home, { files });
  const line = `import litellm ${join(gateway.home, 'litellm.yaml')}`;
  const out = await manage(gateway, line);
  expect(out).toMatch(/Not carried:\n {2}router_settings.routing_strategy/);
  expect(out).not.toMatch(/provider-key|callers-have/);

  const ask = () =>
    gateway.chat('smart', 'Hello', {}, { headers: { authorization: 'Bearer the-key-that-callers-have' } });
  await until('the provider answers', async () => Number((await ask()).headers.get('x-turnout-cost-usd')) > 0);
  provider.script = { error: { status: 401 } };
  expect((await ask()).headers.get('x-sibyl-route')).toMatch(/^local\/small/);

  const router = async () => (await gateway.system('GET', '/router')).json();
  const imported = await router();
  expect(imported).toMatchObject({ budget: { monthly_usd: 100 } });
  expect(JSON.parse(await manage(gateway, `${line} --json`)).kept).toEqual([]);
  expect(await router()).toEqual(imported);
});
