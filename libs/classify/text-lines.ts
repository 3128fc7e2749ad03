const MAX_LINE_MIB = 64;

/** One line of a file of prompts. Its text is empty if it has an error. */
export interface TextLine {
  /** Counted from 1, with the lines that are skipped. */
  number: number;
  text: string;
  /** The whole object. */
  fields?: Record<string, unknown>;
  /** Never quotes the line. */
  error?: string;
}

function parse(line: string, number: number): TextLine[] {
  if (/^\s*(#|$)/.test(line)) return [];
  let fields: Record<string, unknown>;
  try {
    fields = JSON.parse(line) ?? {};
  } catch {
    return [{ number, text: '', error: 'not JSON; write one object on each line, such as {"text": "Hello"}' }];
  }
  // Sibyl's labelled sets call it `prompt`.
  const text = fields.text ?? fields.prompt;
  return [typeof text === 'string' ? { number, text, fields } : { number, text: '', error: 'no string field "text"' }];
}

/** Reads JSONL of `{text}` in groups, as it arrives. Like examples.jsonl, it may have blank lines and # comments. */
export async function* readTextLines(input: AsyncIterable<Uint8Array>): AsyncGenerator<TextLine[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let read = 0;
  let unfinished = '';
  let afterCr = false;
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new Error(`The input is not UTF-8 text, from line ${read + 1} or later. Save it as UTF-8.`);
    }
  };
  for await (const chunk of input) {
    const text = decode(chunk);
    // A chunk may end between a CR and its LF.
    const lines = text.slice(afterCr && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    afterCr = text.endsWith('\r');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    if (lines.length > 0) yield lines.flatMap((line) => parse(line, ++read));
    if (unfinished.length > MAX_LINE_MIB * 2 ** 20) throw new Error(`Line ${read + 1} is over ${MAX_LINE_MIB} MiB.`);
  }
  yield parse(unfinished + decode(), ++read);
}
