import { mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { readSettings } from '../config/settings.ts';
import { Classifier } from './classifier.ts';
import { type ClassifierSettings, type Example, UNKNOWN_LABELS } from './labels.ts';

const SETTINGS: ClassifierSettings = { k: 5, timeout_ms: 300, no_starter: false };
const options = { modelDir: inject('embeddingModelDir'), cacheDir: readSettings({}, process.env).cacheDir };
const LEDGER: Example = {
  text: 'Reconcile the nightly ledger against the bank feed',
  task: 'code',
  difficulty: 'hard',
};
const LIKE_LEDGER = "Please reconcile last night's ledger with the bank feed";

function start(settings: Partial<ClassifierSettings>, examples: Example[] = [], modelDir = options.modelDir) {
  const classifier = new Classifier({ ...options, modelDir });
  onTestFinished(() => classifier.close());
  return { classifier, configured: classifier.configure({ ...SETTINGS, ...settings }, examples) };
}

describe('with the starter examples', () => {
  const classifier = new Classifier(options);
  beforeAll(() => classifier.configure(SETTINGS, []), 180_000);
  afterAll(() => classifier.close());
  const label = async (text: string) => Object.values((await classifier.classify([text]))[0]!).join(' ');

  it.each([
    ['What is the capital of Mongolia?', 'chat easy'],
    ['Write a Python script that resizes every image in a folder and logs the failures.', 'code medium'],
    ['Prove that every compact Hausdorff space is normal.', 'math hard'],
    ['Write a haiku about fog.', 'writing easy'],
    ['Extract the phone number from: ring me on 555-0100 tonight', 'extraction easy'],
    ['Escribe un cuento sobre un faro abandonado y su último guardián.', 'writing medium'],
    ['Докажите, что всякая сходящаяся последовательность ограничена.', 'math hard'],
    ['写一个Python脚本，批量重命名文件并记录日志', 'code medium'],
  ])('labels %s', async (text, labels) => {
    expect(await label(text)).toBe(labels);
  });

  const rules = Array.from(
    { length: 70 },
    (_, n) => `Branch ${n} is served by the assistant. Keep its records private.`,
  );
  it.each([
    ['one rule over and over', 'You are a careful assistant for a bank. '.repeat(150)],
    ['a list of rules', rules.join('\n')],
    ['2 MB of rules', rules.join(' ').repeat(500)],
  ])('labels the question before or after %s', async (_, preamble) => {
    for (const [question, labels] of [
      ['say hi', 'chat easy'],
      ['prove this lock-free queue is linearizable', 'code hard'],
    ]) {
      expect(await label(`${preamble}\n\n${question}`)).toBe(labels);
      expect(await label(`${question}\n\n${preamble}`)).toBe(labels);
    }
  });

  it.each([
    (rules: string, question: string) => `<instructions>\n${rules}\n</instructions>\n<question>${question}</question>`,
    (rules: string, question: string) => `${rules}\r\n${question}`,
  ])('needs no blank line after a preamble: %s', async (frame) => {
    const rules =
      'This repository is a TypeScript monorepo. Use strict types, run the linter before committing, and write tests ' +
      'for every change. Do not modify generated files. Our database is Postgres 16. Prefer small functions.';
    expect(await label(frame(rules, 'Who painted The Night Watch?'))).toBe('chat easy');
    expect(await label(frame(rules, 'Write a haiku about snow.'))).toBe('writing easy');
  });

  it('lets pasted code decide a request that says little', async () => {
    const code = 'const rows = await db.query(sql);\nfor (const row of rows) {\n  total += row.price;\n}';
    expect(await label(`${code}\n\nwhat is wrong here?`)).toMatch(/^code/);
  });

  it.each(['', ' \n', 'xqzj vvkp wrtl', '🙂🎉', '?!?', 'ሰላም እንዴት ነህ', 'e3b0c44298fc1c149afbf4c8996fb924'])(
    'does not guess at %j',
    async (text) => {
      expect(await label(text)).toBe('unknown unknown');
    },
  );

  it('shows the nearest examples, nearest first', async () => {
    const { neighbors } = await classifier.inspect('Write a haiku about autumn.');
    const similarities = neighbors.map(({ similarity }) => similarity);
    expect(neighbors).toHaveLength(5);
    expect(neighbors[0]).toMatchObject({ text: 'Write a haiku about autumn.', similarity: expect.closeTo(1) });
    expect(similarities).toEqual(similarities.toSorted((a, b) => b - a));
  });

  it('gives any text the same answer whatever came before it, and in another process too', async () => {
    const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.lorem(), fc.constantFrom('\n\n', '. ', '\n…\n', 'why?'));
    const texts = fc
      .sample(fc.array(piece, { maxLength: 60, size: 'max' }), { seed: 1, numRuns: 200 })
      .map((pieces) => pieces.join(''));
    const inspect = async (by: Classifier, text: string) => ({ ...(await by.inspect(text)), ms: 0 });
    const other = start({}).classifier;
    const forwards = await Promise.all(texts.map((text) => inspect(classifier, text)));
    const backwards = await Promise.all(texts.toReversed().map((text) => inspect(other, text)));
    expect(backwards.toReversed()).toEqual(forwards);
    expect(
      forwards.filter(({ error, neighbors }) => error || neighbors.some((n) => Number.isNaN(n.similarity))),
    ).toEqual([]);
  });
});

describe("with the user's examples", () => {
  it('changes the labels of texts like them and of no others, while the old index serves', async () => {
    const { classifier } = start({});
    const texts = [LIKE_LEDGER, 'Is the bank open on Sunday?'];
    const before = await classifier.classify(texts);
    expect(before[0]!.task).not.toBe('code');

    const rebuilt = classifier.configure(SETTINGS, [LEDGER]);
    expect(await classifier.classify(texts)).toEqual(before);
    await rebuilt;
    expect(await classifier.classify(texts)).toEqual([{ task: 'code', difficulty: 'hard' }, before[1]]);
    expect(classifier.configure({ ...SETTINGS }, [{ ...LEDGER }])).toBe(rebuilt);
  });

  it('overrules a starter example with the same text', async () => {
    const { classifier } = start({}, [{ text: 'Write a haiku about autumn.', task: 'math', difficulty: 'hard' }]);
    expect(await classifier.classify(['Write a haiku about autumn.'])).toEqual([{ task: 'math', difficulty: 'hard' }]);
  });

  it.each(['static', 'full'] as const)('knows only them under no_starter, with %s vectors', async (vectors) => {
    const { classifier } = start({ no_starter: true, vectors, timeout_ms: 10_000 }, [LEDGER]);
    const labels = await classifier.classify([LIKE_LEDGER, 'Write a poem about the sea']);
    expect(labels).toEqual([{ task: 'code', difficulty: 'hard' }, UNKNOWN_LABELS]);
    expect(classifier.status()).toMatchObject({ ready: true, examples: 1 });
  });

  it('knows nothing with no examples at all', async () => {
    expect(await start({ no_starter: true }).classifier.inspect('hi')).toEqual({
      ...UNKNOWN_LABELS,
      neighbors: [],
      ms: expect.any(Number),
    });
  });
});

describe('with the full model', () => {
  it('applies timeout_ms to the computation of one text, and not to its wait', async () => {
    const { classifier } = start({ no_starter: true, vectors: 'full' }, [LEDGER]);
    const queued = await Promise.all(Array.from({ length: 400 }, () => classifier.classify([LIKE_LEDGER])));
    expect(new Set(queued.flat().map(({ task }) => task))).toEqual(new Set(['code']));

    await classifier.configure({ ...SETTINGS, no_starter: true, vectors: 'full', timeout_ms: 0.001 }, [LEDGER]);
    expect(await classifier.inspect(LIKE_LEDGER)).toMatchObject({
      task: 'unknown',
      error: expect.stringContaining('timeout_ms'),
    });
  });

  it('closes during a run, and answers every caller', async () => {
    const { classifier, configured } = start({ no_starter: true, vectors: 'full' }, [LEDGER]);
    await configured;
    const first = classifier.classify([LIKE_LEDGER]);
    const rest = classifier.classify(Array(5000).fill(LIKE_LEDGER));
    await first;
    await classifier.close();
    expect(await rest).toHaveLength(5000);
    expect(await classifier.classify(['hi'])).toEqual([UNKNOWN_LABELS]);
  });
});

describe('without a usable model', () => {
  async function scratch() {
    const folder = await mkdtemp(join(tmpdir(), 'turnout-model-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    return folder;
  }

  it('answers unknown, says why, and recovers once the model is there', async () => {
    const modelDir = join(await scratch(), 'model');
    const { classifier } = start({}, [], modelDir);
    expect(await classifier.classify(['hi'])).toEqual([UNKNOWN_LABELS]);
    expect(classifier.status()).toMatchObject({ ready: false, error: expect.stringContaining('model_quantized.onnx') });

    await symlink(options.modelDir, modelDir);
    await vi.waitUntil(() => classifier.status().ready, { timeout: 25_000 });
    expect(classifier.status().error).toBeUndefined();
    expect(await classifier.classify(['hi'])).toEqual([{ task: 'chat', difficulty: 'easy' }]);
  });

  it('names a damaged file', async () => {
    const modelDir = await scratch();
    await symlink(join(options.modelDir, 'onnx'), join(modelDir, 'onnx'));
    await writeFile(join(modelDir, 'tokenizer.json'), '{"version":');
    await writeFile(join(modelDir, 'tokenizer_config.json'), '{}');
    expect((await start({}, [], modelDir).classifier.inspect('hi')).error).toContain('tokenizer.json');
  });
});
