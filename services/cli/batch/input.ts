import { createHash, hash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { ANY_ENDPOINT, checkLine, fieldsOf, lineText, parseLine } from '../../../libs/batch/line.ts';
import type { RawLine } from '../../../libs/batch/split-lines.ts';
import { fileLines, survey } from '../../../libs/batch/survey.ts';
import type { Fault } from '../../../libs/batch/types.ts';
import { badRequest } from '../../../libs/common/gateway-error.ts';
import { isSet, type JsonObject } from '../../../libs/protocol/json/values.ts';
import { printable } from '../system/output.ts';

const CHAT = '/v1/chat/completions';
const MESSAGES = '/v1/messages';
/** What a bare line passes on. A data set's other columns, such as its answers, are not for the model. */
const CHAT_FIELDS = new Set([
  ...['model', 'messages', 'max_tokens', 'max_completion_tokens', 'temperature', 'top_p', 'top_k', 'stop', 'seed', 'n'],
  ...['response_format', 'tools', 'tool_choice', 'parallel_tool_calls', 'reasoning_effort', 'logprobs', 'top_logprobs'],
  ...['presence_penalty', 'frequency_penalty', 'logit_bias', 'user', 'stream'],
]);
const READ_HERE = ['custom_id', 'id', 'prompt', 'system'];
const MAX_NAMED_FIELDS = 10;

export interface Defaults {
  model: string;
  maxTokens?: number;
}

/** A line of the user's file, in any of its forms. */
export interface InputLine {
  form: 'openai' | 'anthropic' | 'bare';
  customId: string;
  url: string;
  body: string;
  /** Names this very request. It is the line's id at the gateway, and ties a stored result to its line. */
  digest: string;
}

/** What one reading of the file has met so far. */
class Reading {
  lines = 0;
  /** By a short hash of the request. Two requests that share one merely share a count. */
  readonly #copies = new Map<number, number>();

  /** Tells apart equal requests that have no id, without their place in the file, which any edit above would change. */
  nthCopy(body: string): number {
    const key = crc32(body) >>> 2;
    const nth = (this.#copies.get(key) ?? 0) + 1;
    this.#copies.set(key, nth);
    return nth;
  }
}

export function describeFaults(path: string, faults: readonly Fault[]): string {
  const lines = faults.map(({ line, message }) => `${path}${line ? `:${line}` : ''}: ${message}`);
  return printable(`Nothing was sent.\n${lines.join('\n')}`);
}

/** The user's file. It is read anew for each purpose, so that none of it stays in memory. */
export class Input {
  readonly path: string;
  /** Fields of bare lines that are not sent. */
  readonly ignored = new Set<string>();
  readonly #defaults: Defaults;

  constructor(path: string, defaults: Defaults) {
    this.path = path;
    this.#defaults = defaults;
  }

  /** Throws if any line is bad. */
  async check(): Promise<{ digest: string; sharedTokens: Uint32Array }> {
    const facts = await stat(this.path).catch((error) => {
      throw new Error(`Cannot read ${this.path} (${error.code}).`);
    });
    if (!facts.isFile()) throw new Error(`${this.path} must be a file, since it is read more than once.`);
    const whole = createHash('sha256');
    const reading = new Reading();
    const found = await survey(fileLines(this.path), (raw) => {
      const { customId, url, body, digest } = this.#read(raw, reading);
      whole.update(digest);
      return checkLine(Buffer.from(lineText(customId, url, body)), { endpoint: ANY_ENDPOINT, headers: {} });
    });
    if (found.faults) throw new Error(describeFaults(this.path, found.faults));
    return { digest: whole.digest('base64url'), sharedTokens: found.index.sharedTokens };
  }

  async *lines(): AsyncGenerator<InputLine[]> {
    const reading = new Reading();
    for await (const group of fileLines(this.path)) yield group.map((raw) => this.#read(raw, reading));
  }

  #read({ bytes }: RawLine, reading: Reading): InputLine {
    const ordinal = ++reading.lines;
    const { text, json } = parseLine(bytes);
    const fields = fieldsOf(text);
    const idField = isSet(json.custom_id) ? 'custom_id' : 'id';
    const id = json[idField] ?? `line-${ordinal}`;
    if (typeof id !== 'string' && typeof id !== 'number')
      badRequest('invalid_custom_id', `\`${idField}\` must be a text or a number.`);
    const customId = typeof id === 'string' ? id : (fields.get(idField) as string).trim();
    const form = fields.has('body') ? 'openai' : fields.has('params') ? 'anthropic' : 'bare';
    const url =
      form === 'openai' ? String(json.url ?? CHAT).replace(/["\\]|\p{Cc}/gu, '') : form === 'bare' ? CHAT : MESSAGES;
    const body = (fields.get('body') ?? fields.get('params'))?.trim() ?? this.#bareBody(json, fields);
    const name = isSet(json[idField]) ? JSON.stringify(customId) : reading.nthCopy(body);
    return { form, customId, url, body, digest: hash('sha256', `${name}${url}${body}`, 'base64url').slice(0, 16) };
  }

  #bareBody(json: JsonObject, fields: Map<string, string>): string {
    const { prompt, messages, system } = json;
    if (
      isSet(messages) ? isSet(prompt) || !Array.isArray(messages) || messages.length === 0 : typeof prompt !== 'string'
    ) {
      badRequest('invalid_line', 'The line needs one of `prompt` (a text), `messages` (a list), `body` or `params`.');
    }
    const turns = isSet(prompt)
      ? JSON.stringify({ role: 'user', content: prompt })
      : (fields.get('messages') as string).trim().slice(1, -1);
    const opening = system ? `${JSON.stringify({ role: 'system', content: system })},` : '';
    const { model, maxTokens } = this.#defaults;
    const body = new Map([['model', JSON.stringify(model)]]);
    if (maxTokens !== undefined && !isSet(json.max_completion_tokens)) body.set('max_tokens', `${maxTokens}`);
    for (const [name, value] of fields) {
      if (CHAT_FIELDS.has(name) && isSet(json[name])) body.set(name, value.trim());
      else if (isSet(json[name]) && !READ_HERE.includes(name) && this.ignored.size < MAX_NAMED_FIELDS)
        this.ignored.add(name);
    }
    body.set('messages', `[${opening}${turns}]`);
    return `{${[...body].map(([name, value]) => `"${name}":${value}`).join()}}`;
  }
}
