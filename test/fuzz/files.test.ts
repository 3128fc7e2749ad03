import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, onTestFinished, test } from 'vitest';
import { redisAddress } from '../../libs/fleet/redis-url.ts';
import { factsOf } from '../../libs/llama/gguf/facts.ts';
import { readFacts } from '../../libs/llama/gguf/read.ts';
import { readReasoningControl } from '../../libs/llama/gguf/reasoning.ts';
import { pdfText } from '../../libs/routing/secrets/pdf-text.ts';
import { compilePattern, mayHangElsewhere } from '../../libs/routing/tiers/pattern.ts';
import { readLimits } from '../../libs/scheduling/stated-limits.ts';
import { ggufFile, metadataOf } from '../support/gguf.ts';
import { check, damaged, misshapen } from './fuzz.ts';

function numbersIn(value: unknown): number[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(numbersIn);
  return typeof value === 'number' ? [value] : [];
}

function expectAmounts(value: unknown): void {
  expect(numbersIn(value).filter((number) => !(number >= 0 && number < Infinity))).toEqual([]);
}

function orError<T>(read: () => T): T | Error {
  try {
    return read();
  } catch (error) {
    return error as Error;
  }
}

test('a damaged PDF gives some text, within its allowance', () => {
  const page = 'BT /F1 9 Tf 1 0 0 1 5 7 Tm [(a\\(b\\101) -250 <0001 0002>] TJ T* (c) Tj ET';
  const table = 'beginbfchar <0001> <0041> endbfchar beginbfrange <0002> <00ff> <0042> <0100> <0101> [<0043> <0044>]';
  const pdf = [
    '%PDF-1.7\n1 0 obj << /Font << /F1 2 0 R >> >> 2 0 obj << /ToUnicode 3 0 R >>',
    `3 0 obj << >> stream\n${table}\nendstream 4 0 obj << >> stream\n${page}\nendstream`,
    `5 0 obj << /Filter /FlateDecode >> stream\n${deflateSync(page).toString('latin1')}\nendstream`,
    '6 0 obj << /Filter [/ASCII85Decode /FlateDecode] >> stream\nGb"/gz9T~>\nendstream',
    '7 0 obj << /Type /ObjStm /First 8 >> stream\n8 0 9 5 <<a>><<b>>\nendstream',
  ].join('\n');
  const pieces = [...'()<>[]\\/~z\xff-.', '999999999', ' 9 0 obj', 'stream\n', 'beginbfrange', '<0000> <ffff> <0041>'];
  return check(fc.tuple(damaged([pdf], pieces), fc.constantFrom(0, 3000, 100_000)), ([text, bytes]) => {
    expect(pdfText(Buffer.from(text, 'latin1'), { bytes }).length).toBeLessThanOrEqual(bytes + 8 * text.length);
  });
});

test('odd GGUF metadata gives finite sizes', () => {
  const fields = {
    'attention.head_count_kv': [8, 0, 8],
    'attention.sliding_window': 512,
    'attention.sliding_window_pattern': 2,
    'attention.shared_kv_layers': 1,
    'ssm.inner_size': 64,
    'ssm.state_size': 16,
    'general.sampling.temp': 0.6,
    'tokenizer.chat_template': '{{ x }}',
  };
  const tensors = [{ name: 'blk.1.ffn_up_exps.weight', bytes: 64 }];
  return check(misshapen(metadataOf(fields)), (metadata) => expectAmounts(factsOf(metadata, tensors)));
});

test('a damaged GGUF file gives finite sizes, or an error that names it', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'turnout-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const path = join(folder, 'model.gguf');
  const files = damaged([ggufFile({}, 32).toString('latin1')], ['\0', '\x01', '\x09', '\xff', '\xff\xff\xff\x7f']);
  const holds = async (text: string): Promise<void> => {
    await writeFile(path, text, 'latin1');
    await readFacts([path]).then(expectAmounts, ({ message }) => expect(message).toMatch(/^model\.gguf /));
  };
  await check(files, holds, 30);
});

test('a damaged chat template gives only levels that could be sent', () => {
  const template =
    "{# c #}{%- set ns.e = reasoning_effort | default('low') %}{% if ns.e not in ['low', \"high\"] %}" +
    "{{ raise('no') }}{% elif enable_thinking is defined and ns.e == 'max' %}thinking{% endif %}";
  return check(damaged([template], [...'{}%#\'"()[]|.\\$', ' set ', 'reasoning_effort']), (text) => {
    for (const level of readReasoningControl(text).levels ?? []) expect(level).toMatch(/^[\w-]{1,32}$/);
  });
});

test("a damaged tier pattern is refused or matches as RE2's does", () => {
  const patterns = damaged(
    ['\\b(fix|re-?name)\\b.?[a-c_]', 'a{1,2}(?:b|\\d)$', '^[^x]\\w|ß\\.'],
    [...'()[]{}|?*+\\^$.-Aé', '\\W', '(?i)'],
  );
  const samples = ['fix a', 'rename_', 'aab', 'a1', 'ß.', 'x\ny', 'é-(', ''];
  return check(patterns, (source) => {
    mayHangElsewhere(source);
    const [ours, theirs] = [
      orError(() => compilePattern(source)),
      orError(() => RE2JS.compile(source, RE2JS.CASE_INSENSITIVE)),
    ];
    if (theirs instanceof Error) return;
    if (ours instanceof Error) throw ours;
    expect(samples.map((text) => ours.hits(text, 1) > 0)).toEqual(samples.map((text) => theirs.test(text)));
  });
});

test('damaged rate-limit headers give finite amounts, or none', () => {
  const value = damaged(['100', '6m0.5s', '2026-01-01T00:00:09Z'], [...'-.e9 ,sh', 'Infinity', '1e308']);
  return check(
    fc.tuple(value, value, value),
    ([limit, remaining, reset]) => {
      const headers = Object.entries({ limit, remaining, reset }).map(([field, text]) => [
        `x-ratelimit-${field}-tokens`,
        text,
      ]);
      expectAmounts(readLimits(Object.fromEntries(headers), Date.UTC(2026, 0, 1)));
    },
    500,
  );
});

test('a damaged Redis URL is read, or refused without its password', () => {
  const urls = [
    'rediss://me:hunter2@[::1]:6379/2?servername=a',
    'redis+sentinel://:hunter2@a:1,b/main/3?sentinel_password=x',
  ];
  return check(damaged(urls, [...':/@?#%,[] \\é', '%zz', '99999']), (url) => {
    const address = orError(() => redisAddress(url));
    if (address instanceof Error) expect(address.message).toMatch(/^(?!.*hunter).*REDIS_URL/);
    else expectAmounts(address.options);
  });
});
