import { badRequest, type GatewayError } from '../common/gateway-error.ts';
import { ENDPOINTS } from '../protocol/endpoints.ts';
import { bodyText, MAX_TOP_LEVEL_FIELDS, parseBody } from '../protocol/json/body.ts';
import { type Member, members } from '../protocol/json/scan.ts';
import { isSet, type JsonObject } from '../protocol/json/values.ts';
import { readRequest } from '../protocol/request.ts';
import type { ClientRequest, Protocol } from '../protocol/types.ts';
import type { Spec } from './types.ts';

export const MAX_LINES = 1_000_000;
export const MAX_FILE_BYTES = 4 * 2 ** 30;
export const MAX_LINE_BYTES = 64 * 2 ** 20;
const MAX_ID_CHARS = 512;
const [SPACE, OPENING, BRACKET] = [0x20, 0x7b, 0x5b];
const JOINED_BY_CR = /\}[ \t]*\r\s*\{/;
const EMPTY_OBJECT = Buffer.from('{}');

/** As a batch's endpoint, this lets each line name its own. */
export const ANY_ENDPOINT = 'any';

export type LineTerms = Pick<Spec, 'endpoint' | 'headers'>;

export interface Line {
  customId: string;
  request: ClientRequest;
}

/** A line in OpenAI's form. A raw line break in valid JSON is only white space. */
export function lineText(customId: string, url: string, body: string): string {
  return `{"custom_id":${JSON.stringify(customId)},"method":"POST","url":"${url}","body":${oneLine(body)}}`;
}

export function oneLine(json: string): string {
  return json.includes('\n') || json.includes('\r') ? json.replace(/[\r\n]/g, ' ') : json;
}

/** The fields of a line that is known to be valid JSON, as written. */
export function fieldsOf(text: string): Map<string, string> {
  return new Map(members(text).map(({ key, valueStart, end }) => [key, text.slice(valueStart, end)]));
}

export function customIdOf(bytes: Buffer): string {
  return JSON.parse(fieldsOf(bytes.toString()).get('custom_id') as string);
}

/** Where a line's fields stand, and its request. */
function layoutOf(bytes: Buffer): { fields: Member[]; body: Buffer | undefined } {
  // As Latin-1, a character is a byte.
  const fields = members(bytes.toString('latin1'), MAX_TOP_LEVEL_FIELDS);
  const request = fields.find(({ key }) => key === 'body') ?? fields.find(({ key }) => key === 'params');
  if (!request) return { fields, body: undefined };
  let { valueStart: start, end } = request;
  while ((bytes[start] as number) <= SPACE && start < end) start++;
  while ((bytes[end - 1] as number) <= SPACE && start < end) end--;
  return { fields, body: bytes[start] === OPENING ? bytes.subarray(start, end) : undefined };
}

const requestAt = (url: string, { headers }: LineTerms, body: Buffer): ClientRequest =>
  readRequest(ENDPOINTS.get(url) as Protocol, url, headers, body);

/** Reads a line that has passed `checkLine`. Its request's body is a part of `bytes`, not a copy. */
export function readLine(bytes: Buffer, terms: LineTerms): Line {
  const { fields, body } = layoutOf(bytes);
  const text = (name: string): string | undefined => {
    const field = fields.find(({ key }) => key === name);
    return field && JSON.parse(bytes.toString('utf8', field.valueStart, field.end));
  };
  const request = requestAt(text('url') ?? terms.endpoint, terms, body as Buffer);
  return { customId: text('custom_id') as string, request };
}

/** Throws a `GatewayError` unless the bytes are one JSON object. */
export function parseLine(bytes: Buffer): { text: string; json: JsonObject } {
  try {
    if (bytes.length > MAX_LINE_BYTES) badRequest('line_too_long', `The line is over ${MAX_LINE_BYTES / 2 ** 20} MiB.`);
    const text = bodyText(bytes);
    return { text, json: parseBody(text) };
  } catch (error) {
    if (JOINED_BY_CR.test(bytes.toString('latin1'))) {
      badRequest('invalid_json_line', 'The lines end in a carriage return (CR) alone. Save the file with LF or CRLF.');
    }
    const { code, message } = (error as GatewayError).problem;
    const advice = / UTF-8 /.test(message) ? 'Save the file as UTF-8.' : 'Write one JSON object on each line.';
    if (bytes[0] === BRACKET)
      badRequest('invalid_json_line', `The line begins a JSON array. ${advice} \`jq -c '.[]'\` does that.`);
    const cause = message.replace('The request body', 'The line');
    return code === 'invalid_json' ? badRequest('invalid_json_line', `${cause} ${advice}`) : badRequest(code, cause);
  }
}

/** Throws a `GatewayError` that names the line's fault. */
export function checkLine(bytes: Buffer, terms: LineTerms): Line {
  if (bytes.length > MAX_LINE_BYTES) parseLine(bytes);
  try {
    return checkInTwo(bytes, terms);
  } catch (error) {
    // Only the whole line gives a fault in its JSON the true position.
    parseLine(bytes);
    throw error;
  }
}

/** The request is most of a line, and is parsed once: as a request, and not with the fields around it. */
function checkInTwo(bytes: Buffer, terms: LineTerms): Line {
  const { body } = layoutOf(bytes);
  const start = body ? body.byteOffset - bytes.byteOffset : 0;
  const around = body && Buffer.concat([bytes.subarray(0, start), EMPTY_OBJECT, bytes.subarray(start + body.length)]);
  const { json } = parseLine(around ?? bytes);
  const { custom_id: id, method, url } = json;
  if (typeof id !== 'string' || id === '' || id.length > MAX_ID_CHARS) {
    badRequest('invalid_custom_id', `\`custom_id\` must be a text of 1 to ${MAX_ID_CHARS} characters.`, 'custom_id');
  }
  if (isSet(method) && (typeof method !== 'string' || method.toUpperCase() !== 'POST')) {
    badRequest('invalid_method', '`method` must be "POST".', 'method');
  }
  if (terms.endpoint === ANY_ENDPOINT && !ENDPOINTS.has(url as string)) {
    badRequest('invalid_url', `\`url\` must be one of ${[...ENDPOINTS.keys()].join(', ')}.`, 'url');
  } else if (terms.endpoint !== ANY_ENDPOINT && isSet(url) && url !== terms.endpoint) {
    badRequest('mismatched_endpoint', `\`url\` must be the batch's endpoint, ${terms.endpoint}.`, 'url');
  }
  if (!body) {
    const field = terms.endpoint === '/v1/messages' && !isSet(url) ? 'params' : 'body';
    badRequest('missing_required_parameter', `\`${field}\` must be the request, as a JSON object.`, field);
  }
  const request = requestAt((url as string | undefined) ?? terms.endpoint, terms, body);
  if (request.facts.stream)
    badRequest('streaming_unsupported', 'A batch or a background response cannot stream. Remove `stream`.', 'stream');
  return { customId: id, request };
}
