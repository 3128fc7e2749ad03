import { Command, InvalidArgumentError } from 'commander';
import { DEFAULT_WINDOW, windowMs } from '../../../libs/batch/terms.ts';
import { amount, withAnswerOptions } from '../manage/options.ts';

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Write a whole number above 0.');
  return Number(text);
}

function window(text: string): string {
  if (!(windowMs(text) > 0)) throw new InvalidArgumentError('Write a time of up to 30 days, such as 10m, 2h or 1d.');
  return text;
}

function withSharedOptions(command: Command): Command {
  return command
    .argument('<file>', 'JSONL: OpenAI or Anthropic batch lines, or bare {"prompt"} or {"messages"}')
    .option('--model <name>', 'the model of a bare line that names none', 'auto')
    .option('--max-tokens <n>', 'the output limit of a bare line that has none', count)
    .option('--window <time>', 'the time in which to finish', window, DEFAULT_WINDOW)
    .option('--no-provider-batch', "send lines live, at twice the price, not through providers' batch APIs")
    .option('--local', 'send no line to a provider')
    .option('--url <url>', 'the gateway (default: TURNOUT_API_URL, else this machine, else one is started)')
    .option('--key-file <file>', "a client's key (default: TURNOUT_CLIENT_KEY, else the default client's)")
    .option('--config <dir>', 'the configuration folder of a gateway that is started')
    .option('--data <dir>', 'the data folder');
}

export function command(): Command {
  const run = withSharedOptions(new Command('run').description('answer every line of a file; run it again to resume'))
    .requiredOption('-o, --output <file>', 'where the results go, in the order of the input')
    .option('--limit <n>', 'try only the first n lines', count)
    .option('--retry-failed', 'send only the lines whose result is a failure')
    .option('--max-usd <usd>', 'the most that this run may spend', amount)
    .option('--tags <list>', 'tags for the accounts, between commas')
    .action(async (file, flags) => process.exit(await (await import('../batch/run.ts')).runBatch(file, flags)));
  const plan = withSharedOptions(new Command('plan').description('show the routes and a cost range, and send nothing'))
    .option('--json', 'print JSON')
    .action(async (file, flags) => {
      await (await import('../batch/plan.ts')).planBatch(file, flags);
      process.exit();
    });
  const list = withAnswerOptions(new Command('list').description("list every client's open batches, newest first"))
    .option('--client <name>', 'only those of this client')
    .option('--all', 'also those that have ended')
    .action(async (flags) => (await import('../batch/list.ts')).listBatches(flags));
  return new Command('batch').description('run a file of requests').addCommand(run).addCommand(plan).addCommand(list);
}
