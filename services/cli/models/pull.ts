import { text } from 'node:stream/consumers';
import { Command } from 'commander';
import type { DownloadView, TokenView } from '../../../libs/llama/views.ts';
import { formatSize } from '../../../libs/setup/download.ts';
import { segment } from '../system/client.ts';
import { printable, show, table } from '../system/output.ts';
import { callNode, follow, type NodeFlags, withNodeOptions } from './node-client.ts';

const progressOf = ({ received_bytes, bytes }: DownloadView): string =>
  `${Math.floor((100 * received_bytes) / (bytes || 1))}% of ${formatSize(bytes)}`;

const listDownloads = (flags: NodeFlags): Promise<{ downloads: DownloadView[] }> =>
  callNode(flags, 'GET', '/downloads');

async function pull(source: string, flags: NodeFlags & { wait: boolean }): Promise<void> {
  const started = await callNode<DownloadView>(flags, 'POST', '/downloads', { source });
  if (!flags.wait) return show(flags, started, ({ id }) => `The node is downloading ${id}.`);
  console.error(`Downloading ${started.id}. The node goes on if you stop this command.`);
  let shown = '';
  const download = await follow(
    async () => (await listDownloads(flags)).downloads.find(({ id }) => id === started.id),
    (job) => {
      if (job?.state !== 'running') return job?.state !== 'queued';
      // A terminal's next line takes this one's place.
      if (progressOf(job) !== shown) process.stderr.write(`  ${progressOf(job)}${process.stderr.isTTY ? '\r' : '\n'}`);
      shown = progressOf(job);
      return false;
    },
  ).catch((error) => {
    throw new Error(`${error.message}\nThe download goes on whenever the node runs. See \`turnout models downloads\`.`);
  });
  if (download?.state !== 'done')
    throw new Error(printable(`The download failed: ${download?.error ?? 'it was cancelled'}`));
  show(flags, download, ({ id }) => `Clients can now ask for the model "${id}".`);
}

async function token(flags: NodeFlags & { delete?: boolean }): Promise<void> {
  const path = '/integrations/huggingface';
  if (!flags.delete && process.stdin.isTTY) console.error('Paste the token, then press Enter and Ctrl-D.');
  const body = flags.delete ? undefined : { token: await text(process.stdin) };
  show(flags, await callNode<TokenView>(flags, body ? 'PUT' : 'DELETE', path, body), ({ token_set, account }) =>
    token_set ? `The node has a token${account ? ` of ${account}` : ''}.` : 'The node has no token.',
  );
}

export function pullCommands(): Command[] {
  return [
    withNodeOptions(new Command('pull'))
      .description('download a GGUF model from Hugging Face')
      .argument('<model>', 'OWNER/REPO, OWNER/REPO:QUANTIZATION or OWNER/REPO/FILE.gguf')
      .option('--no-wait', 'return once the download has begun')
      .action(pull),
    withNodeOptions(new Command('downloads'))
      .description("list a node's downloads")
      .option('--cancel <id>', 'first cancel this one, and delete what there is of it')
      .action(async (flags: NodeFlags & { cancel?: string }) => {
        if (flags.cancel) await callNode(flags, 'DELETE', `/downloads/${segment(flags.cancel)}`);
        show(flags, await listDownloads(flags), ({ downloads }) =>
          table(
            ['MODEL', 'STATE', 'PROGRESS', 'ERROR'],
            downloads.map((job) => [job.id, job.state, progressOf(job), job.error]),
          ),
        );
      }),
    withNodeOptions(new Command('token'))
      .description('store a Hugging Face token on a node, from standard input')
      .option('--delete', 'delete the stored token')
      .action(token),
  ];
}
