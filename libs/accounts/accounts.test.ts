import { appendFile, cp, mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { addEntry, type JournalEntry, type Tally } from '../records/tally.ts';
import { Accounts } from './accounts.ts';
import { pruneArchive, seal } from './archive.ts';
import { usageCsv } from './csv.ts';
import { DayBook } from './day-book.ts';
import { lapsedRows } from './postings.ts';
import { type DecisionQuery, findDecisions } from './search.ts';
import { archivedSegments, rotateDecisions } from './segments.ts';
import { amountsOf, reportUsage, type UsageQuery } from './usage.ts';

const DAY = '2027-03-04';

let dir: string;
let written: number;
async function emptyFolder() {
  await rm(dir, { recursive: true, force: true });
  await mkdir(join(dir, 'journal'), { recursive: true });
  written = 0;
}
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'turnout-accounts-'));
  await emptyFolder();
});
afterEach(() => rm(dir, { recursive: true, force: true }));

const lines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const decision = (fields = {}) => ({
  time: `${DAY}T10:00:00.000Z`,
  client: 'app',
  route: 'local/small',
  status: 200,
  id: `r${written++}`,
  ...fields,
});
const decide = (...records: object[]) => appendFile(join(dir, 'decisions.jsonl'), lines(records));
const settled = (fields = {}, day = DAY) =>
  ({
    kind: 'settled',
    time: 1,
    owner: 'a',
    meters: [`${day}/client/app`],
    nanos: 1e9,
    route: 'acme/big',
    ...fields,
  }) as JournalEntry;
const journal = (...records: object[]) => appendFile(join(dir, 'journal', `${DAY}.a.jsonl`), lines(records));

async function report(accounts = new Accounts(dir), query: Partial<UsageQuery> = {}) {
  await accounts.catchUp();
  return reportUsage(accounts, { by: ['model'], from: '2000', to: '2999', ...query });
}

describe('accounts', () => {
  test('nothing is lost or counted twice, whatever crashes, rotates or runs beside', async () => {
    const steps = fc.constantFrom('write', 'write', 'rotate', 'read', 'save', 'crash', 'crash while saving');
    const property = fc.asyncProperty(
      fc.array(fc.tuple(steps, fc.nat(1)), { minLength: 25, maxLength: 40 }),
      async (script) => {
        await emptyFolder();
        const controls = [new Accounts(dir), new Accounts(dir)];
        const progress = join(dir, 'accounts/progress.json');
        const act: Record<string, (n: number) => Promise<unknown>> = {
          write: (n) =>
            Promise.all([
              decide(decision({ time: `2027-03-0${4 + n}T10:00:00Z` })),
              journal(settled({}, `2027-03-0${4 + n}`)),
            ]),
          rotate: () => rotateDecisions(dir, 1),
          read: (n) => controls[n]!.catchUp(),
          save: async (n) => {
            const finished = await controls[n]!.catchUp();
            for (const stem of (await controls[n]!.save('2000')) ? finished : []) await seal(stem);
          },
          crash: async (n) => controls.splice(n, 1, new Accounts(dir)),
          'crash while saving': async (n) => {
            const before = await readFile(progress).catch(() => undefined);
            await controls[n]!.catchUp();
            await controls[n]!.save('2000');
            await (before ? writeFile(progress, before) : rm(progress, { force: true }));
            controls[n] = new Accounts(dir);
          },
        };
        for (const [step, n] of script) await act[step]!(n);
        for (const accounts of [...controls, new Accounts(dir)]) {
          expect((await report(accounts)).total).toMatchObject({ requests: written, cost_usd: written });
        }
      },
    );
    await fc.assert(property, { seed: 9, numRuns: 30 });
  });

  test('a copy of the folder goes on where the original was', async () => {
    await decide(decision());
    const accounts = new Accounts(dir);
    await accounts.catchUp();
    await accounts.save('2000');
    await cp(dir, `${dir}-copy`, { recursive: true });
    const { total } = await report(new Accounts(`${dir}-copy`)).finally(() => rm(`${dir}-copy`, { recursive: true }));
    expect(total.requests).toBe(1);
  });

  test('a torn line is skipped, and one that is on its way waits', async () => {
    const accounts = new Accounts(dir);
    const line = JSON.stringify(decision());
    await appendFile(join(dir, 'decisions.jsonl'), `{"time":"20#\n${line.slice(0, 30)}`);
    expect((await report(accounts)).total.requests).toBe(0);
    await appendFile(join(dir, 'decisions.jsonl'), `${line.slice(30)}\n`);
    expect((await report(accounts)).total.requests).toBe(1);
  });

  test("each attempt's tokens go to its own model", async () => {
    const usage = { input: 5, cacheRead: 2, cacheWrite: 0, cacheWriteLong: 0, output: 3, estimated: false };
    const attempts = [
      { route: 'local/small', prompt_tokens: 8, completion_tokens: 1 },
      { route: 'acme/big', prompt_tokens: 7, completion_tokens: 3 },
    ];
    await Promise.all([
      decide(decision({ route: 'acme/big', prompt_tokens: 15, attempts })),
      journal(settled({ usage })),
    ]);
    expect((await report()).rows).toMatchObject([
      { model: 'acme/big', requests: 1, prompt_tokens: 7, cost_usd: 1, estimated_usd: 0 },
      { model: 'local/small', requests: 0, prompt_tokens: 8, cost_usd: 0 },
    ]);
  });

  test("a provider's batch counts once, though it is settled twice", async () => {
    await journal(...[1, 2].map(() => settled({ whole: true, owner: 'wave', batch: 'b1' })));
    expect((await report(undefined, { by: ['batch'] })).rows).toMatchObject([{ batch: 'b1', cost_usd: 1 }]);
  });

  test('the holds of a dead process count, until it turns out to be alive', async () => {
    const tally: Tally = {};
    const accounts = new Accounts(dir);
    const after = async (entry: JournalEntry) => {
      await journal(entry);
      addEntry(tally, entry);
      accounts.restateLapses(lapsedRows(tally), DAY);
      return (await report(accounts)).total.cost_usd;
    };
    expect(await after(settled())).toBe(1);
    expect(await after({ kind: 'lapsed', time: 2, owner: 'a', parts: { [`${DAY}/client/app`]: 6e9 } })).toBe(6);
    expect(await after(settled({ time: 3 }))).toBe(2);
  });

  test('old days are deleted', async () => {
    await journal(settled({}, '2026-01-31'), settled({}, '2026-02-01'));
    const accounts = new Accounts(dir);
    await accounts.catchUp();
    await accounts.save('2026-02-01');
    expect(await accounts.days()).toEqual(['2026-02-01']);
  });

  test('endless tags and model names make a bounded day with the right total', () => {
    const book = new DayBook();
    for (let n = 0; n < 50_000; n++)
      book.post('s', n, [{ client: 'app', model: `m${n}`, tags: [`t${n}`], counts: { nanos: 1 } }]);
    expect(book.rows.size).toBe(40_001);
    expect([...book.rows.values()].reduce((sum, { counts }) => sum + counts.nanos!, 0)).toBe(50_000);
  });

  test.each([
    ['=SUM(A1)', "'=SUM(A1)"],
    ['+1', "'+1"],
    ['-1', "'-1"],
    ['@calibration', "'@calibration"],
    ['a;=1', `"a;'=1"`],
  ])('the cell %s stays text', (tag, cell) => {
    const amounts = amountsOf({ nanos: 100 });
    const csv = usageCsv({ by: ['tag'], from: DAY, to: DAY, rows: [{ tag, ...amounts }], total: amounts });
    expect(csv).toContain(`\r\n${cell},0,`);
    expect(csv).toContain(',0.0000001,');
  });
});

describe('the decision log', () => {
  /** Two compressed segments of several blocks, a plain one in the archive, and the two that can be tailed. */
  async function fillLog() {
    for (let segment = 0; segment < 5; segment++) {
      if (segment > 0) await rotateDecisions(dir, 1);
      const time = `2027-03-0${segment + 1}T10:00:00.000Z`;
      const fields = (n: number) => ({
        time,
        rule: 'x'.repeat(2000),
        ...(n % 100 === 0 && { tags: ['rare'], error: 'No.' }),
      });
      await decide(...Array.from({ length: 1200 }, (_, n) => decision(fields(n))));
      await utimes(join(dir, 'decisions.jsonl'), new Date(time), new Date(time));
    }
    for (const { stem } of (await archivedSegments(dir)).slice(1)) await seal(stem);
  }
  async function allIds(query: DecisionQuery, patienceMs = Infinity) {
    const ids: string[] = [];
    for (
      let page = await findDecisions(dir, query, patienceMs);
      ;
      page = await findDecisions(dir, { ...query, cursor: page.next }, patienceMs)
    ) {
      ids.push(...page.decisions.map(({ id }) => id));
      if (!page.next) return ids;
    }
  }
  const countdown = (from: number, count: number, step = 1) =>
    Array.from({ length: count }, (_, n) => `r${from - n * step}`);

  test('pages go back through every kind of segment', async () => {
    await fillLog();
    expect(await allIds({ limit: 700 })).toEqual(countdown(5999, 6000));
    expect(await allIds({ limit: 7, tag: 'rare', errors: true })).toEqual(countdown(5900, 60, 100));
    expect(await allIds({ limit: 1000, tag: 'rare' }, -1)).toEqual(countdown(5900, 60, 100));
    expect(await allIds({ limit: 1000, since: '2027-03-02', until: '2027-03-03' })).toEqual(countdown(2399, 1200));
    expect(await allIds({ limit: 1, id: 'r7' })).toEqual(['r7']);
  });

  test('a cursor outlasts a rotation', async () => {
    await decide(decision(), decision(), decision());
    const { next } = await findDecisions(dir, { limit: 1 }, Infinity);
    for (const _ of [1, 2]) await rotateDecisions(dir, 1).then(() => decide(decision()));
    await seal((await archivedSegments(dir))[0]!.stem);
    expect(await allIds({ limit: 9, cursor: next })).toEqual(['r1', 'r0']);
  });

  test('the archive is plain gzip, and loses its oldest by age and by size', async () => {
    await fillLog();
    const oldest = (await archivedSegments(dir)).at(-1)!.stem;
    expect(
      gunzipSync(await readFile(`${oldest}.jsonl.gz`))
        .toString()
        .split('\n'),
    ).toHaveLength(1201);
    await pruneArchive(dir, '2027-03-02', Infinity);
    expect((await archivedSegments(dir)).map(({ day }) => day)).toEqual(['2027-03-03', '2027-03-02']);
    await pruneArchive(dir, '2000', 1);
    expect(await readdir(join(dir, 'decisions'))).toEqual([expect.stringMatching(/^2027-03-03.*\.jsonl$/)]);
  });
});
