import { shellWord } from '../../../libs/common/shell-word.ts';
import { readRequest } from '../../../libs/protocol/request.ts';
import { listModels } from '../../../libs/routing/model-list.ts';
import { makePlan } from '../../../libs/routing/plan.ts';
import type { Envelope } from '../../../libs/routing/types.ts';
import type { Running } from './process.ts';

const greeting = (model: string): string =>
  JSON.stringify({ model, messages: [{ role: 'user', content: 'Say hello.' }], max_tokens: 50 });

function connectAdvice(configDir: string): string[] {
  return [
    'To connect a real model, start again with TURNOUT_LLAMA_SWAP_URL=http://HOST:PORT (llama-swap, llama-server, vLLM',
    `or Ollama), or add a provider to ${configDir}/providers.yaml (see docs/configuration.md).`,
  ];
}

/** What a person reads when the gateway is up. The key itself goes only to a terminal, never into a log. */
export function welcome({ host, roles, url, clientKey }: Running, toTerminal: boolean): string {
  const { settings, fleet } = host;
  const config = fleet.link.config.current;
  const { census } = fleet.link.presence;
  const client = config?.clients.find(({ name }) => name === 'default');
  const callable = roles.includes('ingress') && config && client && clientKey;
  const lines = ['', `Turnout is listening on ${url}${callable ? '' : ` as ${roles.join(', ')}`}`];
  if (roles.includes('control'))
    lines.push(`The console is at ${url}/console, and its key in ${settings.keyFiles.admin}`);
  if (!callable) return lines.join('\n');

  for (const [name, check] of host.checks) {
    const complaint = check();
    if (complaint) lines.push(`Fault in the ${name}: ${complaint.cause}`);
  }
  if ([...census.models.values()].some(({ starter }) => starter)) {
    lines.push(
      '',
      'Answers come from a starter model, SmolLM2-135M: good for trying Turnout, too small for real work.',
    );
    lines.push(...connectAdvice(settings.configDir));
  } else if (census.lanes.size === 0 && settings.managed) {
    lines.push('', 'The node has no model yet. Get one with: turnout models pull OWNER/REPO:QUANTIZATION');
  } else if (census.lanes.size === 0 && !settings.node) {
    lines.push('', 'No model is connected yet.', ...connectAdvice(settings.configDir));
  }

  const ids = listModels(client, config, census).map(({ id }) => id);
  const refusalOf = (name: string): string | undefined => {
    const { facts } = readRequest('chat', '/v1/chat/completions', {}, Buffer.from(greeting(name)));
    const envelope: Envelope = { id: '', client: client.name, hint: 'auto', facts, findings: [] };
    return makePlan(envelope, config, census).refusal?.message;
  };
  const model = ['auto', ...ids].find((name) => refusalOf(name) === undefined) ?? 'auto';
  const refusal = census.lanes.size > 0 && refusalOf('auto');
  if (refusal) lines.push('', `The model "auto" cannot answer yet. ${refusal}`);
  const key = toTerminal && /^[\w-]+$/.test(clientKey) ? clientKey : `$(cat ${shellWord(settings.keyFiles.default)})`;
  const headers = `-H "Authorization: Bearer ${key}" -H "Content-Type: application/json"`;
  return [...lines, '', `curl ${url}/v1/chat/completions ${headers} -d ${shellWord(greeting(model))}`].join('\n');
}
