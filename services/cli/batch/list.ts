import type { BatchView } from '../../control/routes/batches.ts';
import { SystemClient, type SystemFlags } from '../system/client.ts';
import { dollars, grouped } from '../system/numbers.ts';
import { show, table } from '../system/output.ts';

function inWords(batches: readonly BatchView[]): string {
  const rows = batches.map(({ id, client, status, paused, lines, succeeded, failed, cost_usd }) => [
    id,
    client,
    paused ? 'paused' : status,
    ...[lines, succeeded, failed].map(grouped),
    dollars(cost_usd),
  ]);
  return rows.length > 0
    ? table(['BATCH', 'CLIENT', 'STATE', 'LINES', 'ANSWERED', 'FAILED', 'COST'], rows)
    : 'There is no batch to list.';
}

export async function listBatches(flags: SystemFlags & { client?: string; all?: boolean }): Promise<void> {
  const system = new SystemClient(flags);
  const query = { client: flags.client, open: String(!flags.all), limit: 1000 };
  const batches: BatchView[] = [];
  let after: string | undefined;
  do {
    const page = await system.get<{ batches: BatchView[]; next?: string }>('/batches', { ...query, after });
    batches.push(...page.batches);
    after = page.next;
  } while (after);
  show(flags, batches, inWords);
}
