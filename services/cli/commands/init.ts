import { createInterface } from 'node:readline';
import { Command } from 'commander';
import { requestText } from '../../../libs/common/request-text.ts';
import { VENDORS } from '../../../libs/config/vendors.ts';
import { keySchema } from '../../../libs/config-writer/additions.ts';
import { readModelList } from '../../../libs/llama/probe-replies.ts';
import { parseRecord } from '../../../libs/records/read-lines.ts';
import { saveServer, serverAt } from '../../../libs/setup/saved-server.ts';
import { causeOf } from '../../../libs/telemetry/log.ts';
import { addToConfig, localTarget, type TargetFlags, withTargetOptions } from '../manage/add-to-config.ts';
import { type Answers, firstSetup } from '../manage/first-setup.ts';
import { amount } from '../manage/options.ts';
import { printable } from '../system/output.ts';

const PROBE_MS = 5000;

interface Flags extends TargetFlags {
  yes?: boolean;
  server?: string;
}

/** Asks until `read` accepts the answer. An empty line, or no more input, takes `usual`. */
type Ask = <T>(question: string, usual: string, read: (answer: string) => T | Promise<T>) => Promise<T>;

function asker(lines: AsyncIterator<string> | undefined): Ask {
  return async (question, usual, read) => {
    for (;;) {
      process.stdout.write(`${question} [${usual}] `);
      const line = await lines?.next();
      const answer: string = line?.value?.trim() || usual;
      if (!line || !process.stdin.isTTY) console.log(answer);
      try {
        return await read(answer);
      } catch (error) {
        // Piped answers are in a fixed order, so the next line is not a second try.
        if (!line || line.done || !process.stdin.isTTY) throw error;
        console.log(causeOf(error));
      }
    }
  };
}

function readYesOrNo(answer: string): boolean {
  if (!/^(y|yes|n|no)$/i.test(answer)) throw new Error('Answer yes or no.');
  return /^y/i.test(answer);
}

async function readServer(answer: string): Promise<string | undefined> {
  const node = /^(none|no|n)$/i.test(answer)
    ? undefined
    : serverAt(answer.includes('://') ? answer : `http://${answer}`);
  if (!node) return undefined;
  const headers = node.key ? { authorization: `Bearer ${node.key}` } : undefined;
  const { status, text } = await requestText(`${node.url}/v1/models`, {
    headers,
    signal: AbortSignal.timeout(PROBE_MS),
  });
  const models = status === 200 ? readModelList(parseRecord(text)) : undefined;
  if (!models)
    throw new Error(`It answered ${status}, and listed no models. Its key, if any, goes in TURNOUT_LLAMA_SWAP_KEY.`);
  console.log(printable(`It serves: ${models.map(({ id }) => id).join(', ') || 'no model yet'}.`));
  return node.url;
}

async function interview(ask: Ask, usualServer: string): Promise<Answers & { server?: string }> {
  const keys: Answers['keys'] = {};
  for (const [name, { key_env }] of Object.entries(VENDORS)) {
    const key = keySchema.safeParse(process.env[key_env]).data;
    if (key && (await ask(`Found ${key_env}. Add ${name}, and store this key?`, 'yes', readYesOrNo))) keys[name] = key;
  }
  const hasKeys = Object.keys(keys).length > 0;
  if (!hasKeys) console.log('No provider key is taken from the environment. Add one later with turnout providers add.');
  const server = await ask('URL of your own server (llama-swap, llama-server, vLLM, Ollama)?', usualServer, readServer);
  const spending = 'US dollars a day that the client "default" may spend at providers (0 leaves it as it is)?';
  return {
    keys,
    server,
    hasLocalServer: server !== undefined,
    dailyUsd: hasKeys ? await ask(spending, '5', amount) : undefined,
  };
}

async function init(flags: Flags): Promise<void> {
  const settings = localTarget(flags);
  const input = flags.yes ? undefined : createInterface({ input: process.stdin, terminal: false });
  const usualServer = flags.server ?? settings?.node?.url ?? 'none';
  const answers = await interview(asker(input?.[Symbol.asyncIterator]()), usualServer).finally(() => input?.close());

  const additions = firstSetup(answers);
  const { target, kept } = await addToConfig(flags, additions);
  if (answers.server && settings) await saveServer(settings.dataDir, answers.server);
  console.log(`\nThe configuration at ${target} is ready.`);
  for (const what of kept) console.log(`Left as it was: ${what}.`);
  if (!additions.profiles.auto && Object.keys(answers.keys).length > 0) {
    console.log('No rule leads to a provider yet. Ask for PROVIDER/MODEL, or see docs/routing.md.');
  }
  if (settings)
    console.log(`Start Turnout, or start it again: turnout serve. A key is in ${settings.keyFiles.default}.`);
  else if (answers.server)
    console.log(`Beside your server, run: TURNOUT_LLAMA_SWAP_URL=${answers.server} turnout serve --roles executor`);
}

export function command(): Command {
  const wizard = new Command('init')
    .description('set up providers from the keys in the environment, and a local server')
    .option('--server <url>', 'the local server to suggest')
    .option('-y, --yes', 'take every suggestion');
  return withTargetOptions(wizard).action(init);
}
