import { createReadStream, existsSync } from 'node:fs';
import { link, open } from 'node:fs/promises';
import { fieldsOf } from '../../../libs/batch/line.ts';
import { anthropicResult, type ResultNotes, UNFINISHED } from '../../../libs/batch/result.ts';
import { inGroups, readerOf, readSpans } from '../../../libs/batch/spans.ts';
import { type Span, splitLines } from '../../../libs/batch/split-lines.ts';
import { writeWhole } from '../../../libs/common/write-whole.ts';
import { splice } from '../../../libs/protocol/json/splice.ts';
import { asObject, asObjects, asText, type JsonObject, tryParse } from '../../../libs/protocol/json/values.ts';
import type { Input, InputLine } from './input.ts';
import { Summary } from './summary.ts';

const UNFINISHED_CODES = Object.values(UNFINISHED).map(({ code }) => code);

const hasFailed = (json: JsonObject): boolean => Boolean(json.error) || asObject(json.result).type === 'errored';

/** Where the result of each request is in a file, which may be missing. */
export class ResultFile {
  /** Lines that hold something other than a failure. */
  valuable = 0;
  readonly #path: string;
  readonly #places = new Map<string, number>();
  /** An offset and a length for each place. The length is negative for a failure. */
  readonly #spans: number[] = [];

  private constructor(path: string) {
    this.#path = path;
  }

  static async read(path: string, digestOf: (json: JsonObject) => unknown): Promise<ResultFile> {
    const file = new ResultFile(path);
    for await (const lines of existsSync(path) ? splitLines(createReadStream(path)) : []) {
      for (const { offset, bytes } of lines) {
        const json = asObject(tryParse(bytes.toString()));
        if (UNFINISHED_CODES.includes(asText(asObject(json.error).code))) continue;
        file.valuable += Number(!hasFailed(json));
        file.#places.set(asText(digestOf(json)), file.#spans.length);
        file.#spans.push(offset, hasFailed(json) ? -bytes.length : bytes.length);
      }
    }
    return file;
  }

  spanOf({ digest }: InputLine): (Span & { failed: boolean }) | undefined {
    const at = this.#places.get(digest);
    if (at === undefined) return undefined;
    const length = this.#spans[at + 1] as number;
    return { offset: this.#spans[at] as number, length: Math.abs(length), failed: length < 0 };
  }

  async texts(lines: readonly InputLine[]): Promise<Map<InputLine, string>> {
    const found = lines.filter((line) => this.#places.has(line.digest));
    if (found.length === 0) return new Map();
    const file = await open(this.#path);
    const spans = found.map((line) => this.spanOf(line) as Span);
    const bytes = await readSpans(readerOf(file), spans).finally(() => file.close());
    return new Map(found.map((line, at) => [line, String(bytes[at]).trimEnd()]));
  }
}

export const readOutput = (path: string): Promise<ResultFile> =>
  ResultFile.read(path, ({ turnout }) => asObject(turnout).digest);

/** The gateway's result, in the form that its line had. */
function forUser(text: string, { form, customId, digest }: InputLine): string {
  const json = JSON.parse(text);
  const edits = new Map<string, string | undefined>([['custom_id', JSON.stringify(customId)]]);
  if (form === 'anthropic') {
    const body = fieldsOf(fieldsOf(text).get('response') as string).get('body');
    edits.set('result', anthropicResult(json.error ? 'failed' : 'succeeded', body));
    for (const field of ['id', 'response', 'error']) edits.set(field, undefined);
  } else if (form === 'bare') {
    edits.set('text', JSON.stringify(asObject(asObjects(json.response.body.choices)[0]?.message).content ?? null));
  }
  return splice(text, edits.set('turnout', JSON.stringify({ ...json.turnout, digest })));
}

async function keepOld(file: string, output: string): Promise<string> {
  for (let nth = 1; ; nth++) {
    const old = `${output}.old${nth > 1 ? nth : ''}`;
    if (!existsSync(old)) return link(file, old).then(() => old);
  }
}

/** Rewrites the output in the input's order, from what it holds already and from the gateway's new results. */
export async function writeOutput(path: string, input: Input, download: string): Promise<Summary> {
  const earlier = await readOutput(path);
  const fresh = await ResultFile.read(download, (json) => json.custom_id);
  const summary = new Summary();
  let [carried, placed] = [0, 0];

  async function merge(lines: readonly InputLine[]): Promise<Buffer> {
    const [old, now] = await Promise.all([earlier.texts(lines), fresh.texts(lines)]);
    const texts = lines.flatMap((line) => {
      const result = now.get(line);
      let text = result === undefined ? old.get(line) : forUser(result, line);
      const json = text === undefined ? undefined : JSON.parse(text);
      // A line that has no id is named after its place, which may have changed.
      if (text && json.custom_id !== line.customId)
        text = splice(text, new Map([['custom_id', JSON.stringify(line.customId)]]));
      placed += Number(fresh.spanOf(line)?.failed === false);
      carried += Number(earlier.spanOf(line)?.failed === false);
      const cause = json && hasFailed(json) ? asText((json.error ?? json.result.error?.error)?.message) : undefined;
      summary.add(json?.turnout as Partial<ResultNotes> | undefined, cause);
      return text === undefined ? [] : [`${text}\n`];
    });
    return Buffer.from(texts.join(''));
  }

  async function* content(): AsyncGenerator<Buffer> {
    const bytesOf = (line: InputLine): number => (fresh.spanOf(line) ?? earlier.spanOf(line))?.length ?? 0;
    for await (const lines of input.lines()) for (const group of inGroups(lines, bytesOf)) yield await merge(group);
    // What was paid for is never written over.
    if (carried < earlier.valuable) summary.oldPaths.push(await keepOld(path, path));
    if (placed < fresh.valuable) summary.oldPaths.push(await keepOld(download, path));
  }

  await writeWhole(path, content());
  return summary;
}
