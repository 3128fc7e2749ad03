import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { toFile } from 'openai';
import { describe, expect, test } from 'vitest';
import { chatLine, chatLines, idsOf, jsonl, submit } from '../support/batches.ts';
import { keyOf } from '../support/config-folder.ts';
import { until } from '../support/until.ts';
import { useGateway } from '../support/use-gateway.ts';
import { startNode } from '../upstreams/node.ts';

const scene = useGateway({
  node: { slots: 4 },
  clients: { app: {}, other: {}, lister: {}, poor: { budget: { daily_usd: 0.01 } } },
  profiles: { profiles: { auto: { local_model: 'small', fallback: ['acme/big'] } } },
});
const callsSince = (upstream: { calls: unknown[] }) => {
  const before = upstream.calls.length;
  return () => upstream.calls.length - before;
};

describe('Files and Batches', () => {
  test('one file mixes a profile, a local model and a provider, and comes back in order', async () => {
    const lines = Array.from({ length: 60 }, (_, n) => chatLine(n, ['auto', 'small', 'acme/big'][n % 3]!));
    const before = scene.provider.bill.dollars;
    const job = await submit(scene.gateway, lines, { metadata: { team: 'search' } });
    const { batch, output } = await job.ended();

    expect(batch).toMatchObject({ status: 'completed', error_file_id: null, metadata: { team: 'search' } });
    expect(batch.request_counts).toEqual({ total: 60, completed: 60, failed: 0 });
    expect(output.map(({ custom_id }) => custom_id)).toEqual(lines.map(({ custom_id }) => custom_id));
    expect(output[0].response.body.choices[0].message.content).toBe('Hello from small.');
    expect(batch.turnout.routes).toMatchObject({
      'local/small': { lines: 40, cost_usd: 0 },
      'acme/big': { lines: 20 },
    });
    expect(batch.turnout.cost_usd).toBeCloseTo(scene.provider.bill.dollars - before, 9);
    const folder = join(scene.gateway.dataDir, 'batches/app', job.id);
    await until('its prompts are deleted', async () => (await readdir(folder)).join() === 'spec.json,state.json');
  });

  test('a cancel leaves every line in exactly one file, and keeps what was finished', async () => {
    let calls = 0;
    scene.node.script = () => (++calls > 4 ? { hold: 'headers' } : {});
    const lines = chatLines(12, 'small');
    const job = await submit(scene.gateway, lines);
    await until('four are done and four are running', () => calls === 8);
    expect((await scene.gateway.openai().batches.cancel(job.id)).status).toBe('cancelling');
    await until('the waiting lines are withdrawn', async () => !(await scene.gateway.metric('lane_waiting_requests')));
    scene.node.release();
    const { batch, output, errors, ids } = await job.ended();

    expect(ids).toEqual(idsOf(lines));
    expect(batch).toMatchObject({ status: 'cancelled', request_counts: { total: 12, completed: 8, failed: 4 } });
    expect([output.length, calls]).toEqual([8, 8]);
    expect(errors[0]).toMatchObject({ response: null, error: { code: 'batch_cancelled' } });
  });

  test('bad lines are reported by number, before anything is sent', async () => {
    const sent = callsSince(scene.provider);
    const good = (id: string) => chatLine(id, 'acme/big');
    const text = `${jsonl([good('a'), chatLine('b', 'acme/big', { stream: true }), good('a')])}\n{"custom_id": "hush\n${jsonl([{ ...good('c'), url: '/v1/embeddings' }, { custom_id: 'd' }])}`;
    const { batch } = await (await submit(scene.gateway, text)).ended();

    expect(batch.status).toBe('failed');
    expect(batch.errors.data.map(({ line, code }: any) => `${line} ${code}`)).toEqual([
      '2 streaming_unsupported',
      '3 duplicate_custom_id',
      '5 invalid_json_line',
      '6 mismatched_endpoint',
      '7 missing_required_parameter',
    ]);
    expect(JSON.stringify(batch)).not.toContain('hush');
    expect(sent()).toBe(0);
  });

  test('a BOM, CRLF, blank lines, a raw U+2028 and no last newline change nothing', async () => {
    const [a, b] = [chatLine('a', 'acme/big', {}, 'one\u2028two'), chatLine('b', 'small')].map((line) =>
      JSON.stringify(line),
    );
    const seeded = a!.replace('"max_tokens"', '"seed":9007199254740993,"max_tokens"');
    const { output } = await (await submit(scene.gateway, `\uFEFF${seeded}\r\n\r\n \r\n${b}`)).ended();

    expect(idsOf(output)).toEqual(['a', 'b']);
    expect(scene.provider.calls.at(-1)!.raw).toMatch(/one\u2028two.*9007199254740993/s);
  });

  test('a line that fails, or holds a secret, fails alone', async () => {
    scene.provider.script = ({ raw }) => (raw.includes('Question 1') ? { error: { status: 400, message: 'No.' } } : {});
    const secret = chatLine('s', 'acme/big', {}, `My key is AKIA${'Q7'.repeat(4)}ZX3MPL4B`);
    const { output, errors } = await (
      await submit(scene.gateway, [...chatLines(3, 'acme/big'), secret, chatLine('t', 'typo')])
    ).ended();

    expect(idsOf(output)).toEqual(['0', '2']);
    expect(errors.map(({ response }) => response.status_code)).toEqual([400, 403, 404]);
    expect(errors[0].response.body.error.message).toBe('No.');
  });

  test('a batch whose lines mostly fail pauses and says why, and goes on when resumed', async () => {
    const sent = callsSince(scene.provider);
    scene.provider.script = { error: { status: 400 } };
    const job = await submit(scene.gateway, chatLines(300, 'acme/big'));
    const { turnout } = await job.reaches('pauses', ({ paused }) => paused);
    expect(turnout.paused.code).toBe('mostly_failing');
    expect(sent()).toBeLessThan(100);

    await scene.gateway.idle();
    scene.provider.script = {};
    await job.order('resume');
    expect((await job.ended()).output.length).toBeGreaterThan(200);
  });

  test.each([
    ['max_usd', { metadata: { max_usd: '0.01' } }, /max_usd of \$0.01/],
    ["a client's budget", { client: 'poor' }, /daily budget of \$0.01/],
  ])('%s stops paid lines, says so, and lets local ones finish', async (_name, terms, reason) => {
    const before = scene.provider.bill.dollars;
    scene.provider.script = { tokens: 100 };
    const job = await submit(scene.gateway, [...chatLines(30, 'acme/big'), chatLine('local', 'small')], terms);
    const { turnout } = await job.reaches('stalls', ({ paused }) => paused);
    await job.order('cancel');

    expect(turnout.paused.message).toMatch(reason);
    expect(idsOf((await job.ended()).output)).toContain('local');
    expect(scene.provider.bill.dollars - before).toBeLessThanOrEqual(0.01);
    expect(scene.provider.bill.dollars - before).toBeGreaterThan(0.005);
  });

  test('with too little time, only the excess spills, and only under a max_usd and within privacy', async () => {
    scene.node.script = { delayMs: 400 };
    const terms = { completion_window: '6s', metadata: { max_usd: '1' } };
    const [allowed, unlimited, hinted] = await Promise.all(
      [
        submit(scene.gateway, chatLines(60, 'auto'), terms),
        submit(scene.gateway, chatLines(60, 'auto'), { completion_window: '3s' }),
        submit(scene.gateway, chatLines(60, 'auto'), {
          ...terms,
          completion_window: '3s',
          headers: { 'x-sibyl-route': 'local' },
        }),
      ].map(async (job) => (await job).ended()),
    );

    expect(allowed!.batch.turnout.routes['acme/big'].lines).toBeGreaterThan(5);
    expect(allowed!.batch.turnout.routes['local/small'].lines).toBeGreaterThan(10);
    for (const { batch, ids, errors } of [unlimited!, hinted!]) {
      expect(batch.status).toBe('expired');
      expect(Object.keys(batch.turnout.routes)).toEqual(['local/small']);
      expect(new Set(ids).size).toBe(60);
      expect(errors[0].error.code).toBe('batch_expired');
    }
  });

  test('a client pages through its own files and batches, and sees no others', async () => {
    const jobs = [];
    for (let n = 0; n < 3; n++) jobs.push(await submit(scene.gateway, chatLines(1, 'small'), { client: 'lister' }));
    const [own, other] = [scene.gateway.openai('lister'), scene.gateway.openai('other')];
    const listed = [];
    for await (const { id } of own.batches.list({ limit: 2 })) listed.push(id);
    for await (const { id } of own.files.list({ limit: 1, purpose: 'batch', order: 'asc' })) listed.push(id);
    expect(listed).toEqual([...jobs.map(({ id }) => id).reverse(), ...jobs.map(({ file }) => file.id)]);

    const { id, file } = jobs[0]!;
    expect((await other.batches.list()).data).toEqual([]);
    const tries = [
      other.batches.retrieve(id),
      other.batches.cancel(id),
      other.files.content(file.id),
      other.files.delete(file.id),
    ];
    for (const { reason } of (await Promise.allSettled(tries)) as any[]) expect(reason.status).toBe(404);
    expect((await own.files.delete(file.id)).deleted).toBe(true);
    await expect(own.files.retrieve(file.id)).rejects.toMatchObject({ status: 404 });
  });

  test('bad uploads and terms are refused with their cause, and a file expires', async () => {
    const openai = scene.gateway.openai('other');
    const file = await toFile(Buffer.from('{}'), 'in.jsonl');
    await expect(openai.files.create({ file, purpose: 'vision' })).rejects.toThrow(/purpose/);
    expect((await scene.gateway.post('/v1/files', { file: 'x' })).status).toBe(400);
    const torn = await fetch(`${scene.gateway.url}/v1/files`, {
      method: 'POST',
      headers: { authorization: `Bearer ${keyOf('other')}`, 'content-type': 'multipart/form-data; boundary=b' },
      body: '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nhalf',
    });
    expect(torn.status).toBe(400);
    expect(await readdir(join(scene.gateway.dataDir, 'files/other'))).toEqual([]);
    await expect(submit(scene.gateway, [], { completion_window: 'soon' })).rejects.toThrow(/completion_window/);
    const hurried = await submit(scene.gateway, [], {
      completion_window: '24h',
      metadata: { completion_window: '2h' },
    });
    expect((await hurried.get()).completion_window).toBe('2h');

    await openai.files.create({ file, purpose: 'batch', expires_after: { anchor: 'created_at', seconds: 1 } });
    await until('the file has expired', async () => (await openai.files.list()).data.length === 0);
  });
});

describe('Message Batches', () => {
  const request = (custom_id: string, model = 'small') => ({
    custom_id,
    params: { model, max_tokens: 50, messages: [{ role: 'user' as const, content: `Say "],{" \\ ${custom_id}` }] },
  });

  test('are created, listed, read and deleted through the SDK', async () => {
    const { batches } = scene.gateway.anthropic().messages;
    const { id, request_counts } = await batches.create({
      requests: [request('a'), request('b', 'acme/big'), request('c', 'typo')],
    });
    expect(request_counts.processing).toBe(3);
    await until('it ends', async () => (await batches.retrieve(id)).processing_status === 'ended');

    const results = [];
    for await (const { result } of await batches.results(id)) results.push(result);
    expect(results).toMatchObject([
      { type: 'succeeded', message: { content: [{ text: 'Hello from small.' }] } },
      { type: 'succeeded' },
      { type: 'errored', error: { type: 'error', error: { type: 'not_found_error' } } },
    ]);
    const later = await batches.create({ requests: [request('a')] });
    expect((await batches.list({ limit: 1, after_id: later.id })).data[0]!.request_counts).toMatchObject({
      succeeded: 2,
      errored: 1,
    });
    expect((await batches.list({ before_id: id })).data.map((batch) => batch.id)).toEqual([later.id]);
    expect((await batches.delete(id)).message_batch_id).toBe(id);
    await expect(batches.retrieve(id)).rejects.toMatchObject({ status: 404 });
  });

  test('a bad request is refused at once, with its place', async () => {
    const { batches } = scene.gateway.anthropic().messages;
    await expect(batches.create({ requests: [request('a'), request('a')] })).rejects.toThrow(/requests\.1.*custom_id/);
    await expect(batches.create({ requests: [] })).rejects.toThrow(/empty/);
    expect(
      (await scene.gateway.post('/v1/messages/batches', `{"requests": [${JSON.stringify(request('a'))}`)).status,
    ).toBe(400);
  });
});

test('a background response is queued, answered, and can be cancelled and deleted', async () => {
  const { responses } = scene.gateway.openai();
  const { id, status } = await responses.create({ model: 'auto', input: 'Hi', background: true });
  expect(status).toBe('queued');
  await until('it is answered', async () => (await responses.retrieve(id)).status === 'completed');
  expect(await responses.retrieve(id)).toMatchObject({ id, background: true, output_text: 'Hello from small.' });
  await responses.delete(id);
  await expect(responses.retrieve(id)).rejects.toMatchObject({ status: 404 });

  scene.node.script = { delayMs: 500 };
  const second = await responses.create({ model: 'auto', input: 'Hi', background: true });
  expect((await responses.cancel(second.id)).status).toBe('cancelled');
});

test('while the node is away its lines wait, and none goes to the provider', async () => {
  const sent = callsSince(scene.provider);
  const port = Number(new URL(scene.node.url).port);
  await scene.node.close();
  const job = await submit(scene.gateway, chatLines(10, 'auto'), { metadata: { max_usd: '1' } });
  await job.reaches(
    'says why it waits, or ends',
    ({ waiting, status }) => waiting.length > 0 || status === 'completed',
  );
  scene.node = await startNode({ port, preload: ['small'] });

  expect((await job.ended()).batch.turnout.routes['local/small']?.lines).toBe(10);
  expect(sent()).toBe(0);
});
