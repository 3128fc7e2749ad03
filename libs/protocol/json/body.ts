import { badRequest } from '../../common/gateway-error.ts';
import { COLON, COMMA, closes, closingQuote, members, opens, QUOTE } from './scan.ts';
import { isObject, type JsonObject } from './values.ts';

const MAX_DEPTH = 200;
/** JSON.parse needs seconds for the tens of millions of tiny values that fit in a body. */
const MAX_VALUES = 1_000_000;
export const MAX_TOP_LEVEL_FIELDS = 500;

/** Fields that decide the route or the bill. */
const DECISIVE = new Set([
  ...['model', 'stream', 'stream_options', 'n', 'best_of', 'messages', 'input', 'prompt', 'tools'],
  ...['max_tokens', 'max_completion_tokens', 'max_output_tokens'],
]);

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function bodyText(body: Buffer): string {
  try {
    return utf8.decode(body);
  } catch {
    return badRequest('invalid_json', 'The request body is not valid JSON: it is not UTF-8 text.');
  }
}

/** How many fields and values a JSON text writes, at every depth. Undefined if it is not safe to parse. */
export function measure(text: string, valuesElsewhere = 0): { fields: number; values: number } | undefined {
  let fields = 0;
  let topLevelFields = 0;
  let values = valuesElsewhere;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) {
      fields++;
      if (depth === 1) topLevelFields++;
    } else if (closes(code)) depth--;
    else if (code === COMMA && ++values > MAX_VALUES) return undefined;
    else if (opens(code) && (++depth > MAX_DEPTH || ++values > MAX_VALUES)) return undefined;
  }
  return topLevelFields > MAX_TOP_LEVEL_FIELDS || values > MAX_VALUES ? undefined : { fields, values };
}

function fieldsParsed(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0;
  let fields = 0;
  if (Array.isArray(value)) for (const item of value) fields += fieldsParsed(item);
  else for (const key in value) fields += 1 + fieldsParsed((value as JsonObject)[key]);
  return fields;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8's message quotes the body, so only its position is passed on.
    const position = /at position (\d+)(?: \(line \d+ column \d+\))?$/.exec((error as Error).message)?.[1];
    const where = position ? ` at character ${position}` : '';
    return badRequest('invalid_json', `The request body is not valid JSON${text.trim() ? where : ': it is empty'}.`);
  }
}

function refuseDuplicate(text: string): never {
  const keys = members(text).map((member) => member.key);
  const field = [...DECISIVE].find((key) => keys.indexOf(key) !== keys.lastIndexOf(key));
  const what = field ? `\`${field}\` twice` : 'a duplicate key in one of its objects';
  return badRequest('duplicate_key', `The request body has ${what}. Servers disagree on which one counts.`, field);
}

/** Parses a request body, and refuses any that an upstream could read differently. */
export function parseBody(text: string, valuesElsewhere = 0): JsonObject {
  const written = measure(text, valuesElsewhere)?.fields;
  if (written === undefined) {
    const limits = `${MAX_DEPTH} levels of nesting, ${MAX_VALUES} values and ${MAX_TOP_LEVEL_FIELDS} top-level fields`;
    badRequest(
      'json_too_complex',
      `The request body is nested too deeply or has too many values. The limits are ${limits}.`,
    );
  }
  const json = parse(text);
  if (!isObject(json)) badRequest('invalid_json', 'The request body must be a JSON object.');
  if (fieldsParsed(json) !== written) refuseDuplicate(text);
  for (const key in json) {
    if (DECISIVE.has(key)) continue;
    // Servers written in Go, such as Ollama, match field names in any case.
    const folded = key.toUpperCase().toLowerCase();
    if (DECISIVE.has(folded)) badRequest('invalid_request', `\`${folded}\` must be written in lower case.`, folded);
  }
  return json;
}
