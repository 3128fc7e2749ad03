import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { writeWhole } from '../common/write-whole.ts';
import { clientMeters, fleetMeters, readDailyMeter } from '../pricing/meters.ts';
import { toNanos, toUsd } from '../pricing/money.ts';
import { journalDir } from './journal.ts';
import { partsOf, type Settlement, type Tally } from './tally.ts';

const usageSchema = z.object({
  days: z.record(z.iso.date(), z.record(z.string(), z.number().nonnegative())).nullable(),
});

/** Writes usage.json, in Sibyl's format: US dollars by UTC day and client. */
export async function writeUsage(dataDir: string, tally: Tally): Promise<void> {
  const days = new Map<string, Map<string, number>>();
  for (const { meter, nanos } of partsOf(tally)) {
    const daily = readDailyMeter(meter);
    if (!daily || nanos === 0) continue;
    const clients = days.get(daily.day) ?? new Map<string, number>();
    days.set(daily.day, clients.set(daily.client, (clients.get(daily.client) ?? 0) + nanos));
  }
  const inUsd = [...days]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([day, clients]) => [day, Object.fromEntries([...clients].map(([client, nanos]) => [client, toUsd(nanos)]))]);
  await writeWhole(join(dataDir, 'usage.json'), `${JSON.stringify({ days: Object.fromEntries(inUsd) }, null, 2)}\n`);
}

async function readSettlements(path: string): Promise<Settlement[]> {
  const text = new TextDecoder().decode(await readFile(path));
  try {
    return Object.entries(usageSchema.parse(JSON.parse(text)).days ?? {}).flatMap(([day, clients]) =>
      Object.entries(clients).map(([name, usd]) => ({
        kind: 'settled',
        time: Date.parse(day),
        owner: 'imported',
        meters: [...clientMeters({ name }, day), ...fleetMeters(undefined, day)].map((meter) => meter.name),
        nanos: toNanos(usd),
      })),
    );
  } catch {
    throw new Error(
      `Cannot import the spend in ${path}: it is not {"days": {"YYYY-MM-DD": {"CLIENT": USD}}}. ` +
        'Mend it, or move it away to start every budget from zero.',
    );
  }
}

/** At a data folder's first start, carries Sibyl's spend into the journal. Returns the file that it came from. */
export async function importUsage(dataDir: string, configDir: string): Promise<string | undefined> {
  const imported = join(journalDir(dataDir), 'imported.jsonl');
  if (existsSync(imported)) return undefined;
  const folders = [dataDir, join(configDir, 'router', 'log'), join(configDir, 'log'), configDir];
  const source = folders.map((folder) => join(folder, 'usage.json')).find(existsSync);
  const settlements = source ? await readSettlements(source) : [];
  await writeWhole(imported, settlements.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  return source;
}
