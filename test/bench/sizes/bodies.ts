import { randomBytes, randomUUID } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { newText, sourcePieces } from '../gateways/texts.ts';
import type { Bench } from './bench.ts';

export const SIZES = { '100 B': 100, '100 KB': 1e5, '1 MB': 1e6, '10 MB': 1e7, '60 MB': 6e7 };
const SOURCES = sourcePieces();
const CHAT = '/v1/chat/completions';

/** Text that was never sent before, of about so many bytes as JSON. */
function fill(bytes: number, piece: (n: number) => string): string {
  let text = randomUUID();
  for (let n = 0, size = 0; size < bytes; n++) {
    const next = piece(n).slice(0, bytes);
    size += Buffer.byteLength(JSON.stringify(next));
    text += next;
  }
  return text;
}

export const prose = (bytes: number): string => fill(bytes, newText);
const code = (bytes: number): string => fill(bytes, (n) => SOURCES[n % SOURCES.length]!);
const foreign = (bytes: number): string =>
  fill(bytes, (n) => `第${n}章：請總結這份報告。 Итоги квартала 📈 Größe, été. `.repeat(20));

/** Three fifths of it are pages of text, which unpack to three times their size. The rest is a picture. */
function pdf(bytes: number): string {
  const stream = (entries: string, data: Buffer) => `<< ${entries} >>\nstream\n${data.toString('latin1')}\nendstream`;
  const objects = [stream('/Subtype /Image /Filter /DCTDecode', randomBytes(Math.ceil(bytes * 0.3)))];
  for (let size = 0; size < Math.min(bytes * 0.45, 8e6); size += objects.at(-1)!.length) {
    const lines = `${newText()} ${newText()}`.replace(/[()\\]/g, '').replace(/.{1,80}/gs, '($&) Tj 0 -14 Td\n');
    objects.push(stream('/Filter /FlateDecode', deflateSync(`BT /F1 12 Tf ${lines} ET`)));
  }
  const file = `%PDF-1.7\n${objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join('')}%%EOF`;
  return `data:application/pdf;base64,${Buffer.from(file, 'latin1').toString('base64')}`;
}

const list = <T>(length: number, item: (n: number) => T): T[] =>
  Array.from({ length: Math.ceil(length) }, (_, n) => item(n));
const user = (content: unknown) => ({ role: 'user', content });
const asked = (content: unknown) => ({ max_tokens: 100, messages: [user(content)] });
const image = (bytes: number) => `data:image/png;base64,${randomBytes(bytes * 0.75).toString('base64')}`;
const smallTalk = (bytes: number) => ({
  max_tokens: 100,
  messages: list((bytes / 200) | 1, (n) => ({
    role: n % 2 ? 'assistant' : 'user',
    content: `${n} ${newText().slice(0, 160)}`,
  })),
});

const SHAPES: [what: string, path: string, model: string, body: (bytes: number) => object][] = [
  ['Chat, prose', CHAT, 'acme/big', (bytes) => asked(prose(bytes))],
  ['Chat, prose, `auto`', CHAT, 'auto', (bytes) => asked(prose(bytes))],
  ['Chat, source code', CHAT, 'acme/big', (bytes) => asked(code(bytes))],
  ['Chat, not ASCII', CHAT, 'acme/big', (bytes) => asked(foreign(bytes))],
  ['Chat, 200-byte messages', CHAT, 'acme/big', smallTalk],
  ['Chat, an image', CHAT, 'acme/big', (bytes) => asked([{ type: 'image_url', image_url: { url: image(bytes) } }])],
  ['Chat, a PDF', CHAT, 'acme/big', (bytes) => asked([{ type: 'file', file: { file_data: pdf(bytes) } }])],
  ['Messages, source code', '/v1/messages', 'claude/big', (bytes) => asked(code(bytes))],
  ['Chat to Messages, source code', CHAT, 'claude/big', (bytes) => asked(code(bytes))],
  ['Messages to Chat, 200-byte messages', '/v1/messages', 'acme/big', smallTalk],
  ['Responses to Chat, not ASCII', '/v1/responses', 'acme/big', (bytes) => ({ input: foreign(bytes) })],
  [
    'Embeddings',
    '/v1/embeddings',
    'acme/big',
    (bytes) => ({ input: list(bytes / 2000, () => newText().slice(0, bytes)) }),
  ],
];

export async function bodies({ time, call }: Bench): Promise<void> {
  for (const [size, bytes] of Object.entries(SIZES)) {
    for (const [what, path, model, body] of SHAPES) {
      const make = () => Buffer.from(JSON.stringify({ model, ...body(bytes) }));
      await time(what, size, (input) => call('POST', path, input), make, bytes > 1e7 ? 1 : bytes > 1e5 ? 3 : 21);
    }
  }
}

const TOOL = { name: 'read', description: 'Reads a file.' };
const SCHEMA = { type: 'object', properties: { file: { type: 'string' } } };

/** For each protocol, an agent's request without its history, and one step of that history. */
const AGENTS: Record<string, { path: string; fields: object; step(id: string, text: string): object[] }> = {
  Chat: {
    path: CHAT,
    fields: { max_tokens: 100, tools: [{ type: 'function', function: { ...TOOL, parameters: SCHEMA } }] },
    step: (id, content) => [
      {
        role: 'assistant',
        tool_calls: [{ id, type: 'function', function: { name: 'read', arguments: `{"file":"${id}"}` } }],
      },
      { role: 'tool', tool_call_id: id, content },
    ],
  },
  Messages: {
    path: '/v1/messages',
    fields: { max_tokens: 100, tools: [{ ...TOOL, input_schema: SCHEMA }] },
    step: (id, content) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'read', input: { file: id } }] },
      user([{ type: 'tool_result', tool_use_id: id, content }]),
    ],
  },
  Responses: {
    path: '/v1/responses',
    fields: { max_output_tokens: 100, tools: [{ type: 'function', ...TOOL, parameters: SCHEMA }] },
    step: (call_id, output) => [
      { type: 'function_call', call_id, name: 'read', arguments: `{"file":"${call_id}"}` },
      { type: 'function_call_output', call_id, output },
    ],
  },
};

const ROUTES = [
  ['Chat', 'Chat', 'acme/big'],
  ['Chat', 'Chat, `auto`', 'auto'],
  ['Messages', 'Messages', 'claude/big'],
  ['Chat', 'Chat to Messages', 'claude/big'],
  ['Messages', 'Messages to Chat', 'acme/big'],
  ['Responses', 'Responses to Chat', 'acme/big'],
] as const;

/** An agent's turns. Only the last tool result of each is new. */
export async function histories({ time, call }: Bench): Promise<void> {
  for (const count of [1, 100, 1000]) {
    for (const [protocol, what, model] of ROUTES) {
      const { path, fields, step } = AGENTS[protocol]!;
      const next = (n: number) => step(`call_${randomUUID()}`, randomUUID() + SOURCES[n % SOURCES.length]);
      const history = [user(newText()), ...list(count / 2 - 1, next).flat()];
      const make = () => {
        const items = count === 1 ? [user(newText())] : [...history, ...next(0)];
        return Buffer.from(
          JSON.stringify({ model, ...fields, [protocol === 'Responses' ? 'input' : 'messages']: items }),
        );
      };
      await time(`Agent, ${what}`, `${count} messages`, (input) => call('POST', path, input), make, 51);
    }
  }
}
