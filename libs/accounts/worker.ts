import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { inTurn } from '../common/in-turn.ts';
import { serve } from '../common/thread.ts';
import { METER_LIFE_MS, utcDay } from '../pricing/meters.ts';
import { JournalReader } from '../records/journal.ts';
import { writeUsage } from '../records/usage-file.ts';
import { Accounts } from './accounts.ts';
import { pruneArchive, seal } from './archive.ts';
import { usageCsv } from './csv.ts';
import { lapsedRows } from './postings.ts';
import { type DecisionPage, type DecisionQuery, findDecisions } from './search.ts';
import { rotateDecisions } from './segments.ts';
import { MAX_GROUPS, reportUsage, type Usage, type UsageQuery } from './usage.ts';

const DAY_MS = 86_400_000;
const DECISION_DAYS = 30;
const ACCOUNT_MONTHS = 13;
const SAVE_EVERY_MS = 10_000;
const PRUNE_EVERY_MS = 600_000;

export interface BooksOptions {
  dataDir: string;
  archiveBytes: number;
}

const { dataDir, archiveBytes }: BooksOptions = workerData;
const journal = new JournalReader(dataDir);
const accounts = new Accounts(dataDir);
const withAccounts = inTurn();
let lapsed: ReturnType<typeof lapsedRows> | undefined;
let summaryIsStale = true;
let savedAt = Date.now();
let prunedAt = 0;

function firstAccountDay(): string {
  const now = new Date();
  return utcDay(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - ACCOUNT_MONTHS));
}

async function catchUp(): Promise<string[]> {
  const finished = await accounts.catchUp();
  if (lapsed) accounts.restateLapses(lapsed, utcDay(Date.now() - METER_LIFE_MS + DAY_MS));
  return finished;
}

const api = {
  /** Rotates the decision log, and brings the journal's summary and usage.json up to date. */
  async sum(): Promise<void> {
    await rotateDecisions(dataDir);
    const { tally, changed } = await journal.catchUp();
    summaryIsStale ||= changed;
    if (!summaryIsStale) return;
    lapsed = lapsedRows(tally);
    await journal.save(utcDay(Date.now() - METER_LIFE_MS));
    await writeUsage(dataDir, tally);
    summaryIsStale = false;
  },

  /** Brings the accounts up to date. A segment is compressed only when what it adds to them is on disk. */
  async count(lastTime: boolean): Promise<void> {
    const counted = await withAccounts(async () => {
      const finished = await catchUp();
      if (!lastTime && finished.length === 0 && Date.now() - savedAt < SAVE_EVERY_MS) return [];
      savedAt = Date.now();
      return (await accounts.save(firstAccountDay())) ? finished : [];
    });
    if (lastTime || (counted.length === 0 && Date.now() - prunedAt < PRUNE_EVERY_MS)) return;
    for (const stem of counted) await seal(stem);
    await pruneArchive(dataDir, utcDay(Date.now() - DECISION_DAYS * DAY_MS), archiveBytes);
    prunedAt = Date.now();
  },

  usages(queries: readonly UsageQuery[]): Promise<Usage[]> {
    return withAccounts(async () => {
      await catchUp();
      const reports: Usage[] = [];
      for (const query of queries) reports.push(await reportUsage(accounts, query));
      return reports;
    });
  },

  /** As text, which crosses threads at once however many rows it has. */
  async usageText(query: UsageQuery, format: 'json' | 'csv'): Promise<{ text: string } | { fault: string }> {
    const [usage] = (await api.usages([query])) as [Usage];
    if (usage.truncated) return { fault: `That makes over ${MAX_GROUPS} rows. Group by less, or ask for fewer days.` };
    return { text: format === 'csv' ? usageCsv(usage) : JSON.stringify(usage) };
  },

  decisions: (query: DecisionQuery, patienceMs: number): Promise<DecisionPage> =>
    findDecisions(dataDir, query, patienceMs),
};

export type BooksApi = typeof api;

serve(parentPort as MessagePort, api);
