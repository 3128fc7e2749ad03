import { openExchange } from '../../libs/protocol/exchange.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import type { Dialect, Protocol, Target } from '../../libs/protocol/types.ts';

const PATHS = { chat: '/v1/chat/completions', other: '/v1/rerank' } as Record<Protocol, string>;

export const HI = [{ role: 'user', content: 'hi' }];
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==';

/** A request from its exact text, or from the fields that differ from the least valid one. */
export function ask(protocol: Protocol, fields: object | string = {}, headers = {}) {
  const least = {
    chat: { messages: HI },
    messages: { max_tokens: 100, messages: HI },
    completions: { prompt: 'hi' },
  }[protocol as string] ?? { input: 'hi' };
  const text = typeof fields === 'string' ? fields : JSON.stringify({ model: 'auto', ...least, ...fields });
  return readRequest(protocol, PATHS[protocol] ?? `/v1/${protocol}`, headers, Buffer.from(text));
}

export function send(protocol: Protocol, kind: Dialect['kind'], fields?: object | string, target?: Partial<Target>) {
  const exchange = openExchange(ask(protocol, fields), { dialect: { kind }, model: 'm', ...target });
  const text = exchange.body.toString();
  return { ...exchange, text, json: JSON.parse(text) };
}

/** Feeds a reply to an exchange as an executor does, and gives what the client would get. */
export function receive(
  exchange: Pick<ReturnType<typeof send>, 'read'>,
  chunks: (string | Buffer)[],
  status = 200,
  headers = {},
) {
  const reader = exchange.read(status, headers);
  const output: (Buffer | undefined)[] = [];
  for (const chunk of chunks) if (!reader.failure) output.push(reader.push(Buffer.from(chunk)));
  if (!reader.failure) output.push(reader.end());
  const text = Buffer.concat(output.filter((bytes) => bytes !== undefined)).toString();
  return { text, failure: reader.failure, usage: reader.usage(), contentType: reader.contentType };
}

export function events(text: string): any[] {
  return [...text.matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]!));
}

export function chunk(delta: object, finish: string | null = null): string {
  const choices = [{ index: 0, delta, finish_reason: finish }];
  return `data: ${JSON.stringify({ id: 'c1', object: 'chat.completion.chunk', model: 'm', choices })}\n\n`;
}

export function event(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export function completion(message: object, finish = 'stop'): string {
  const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason: finish }];
  return JSON.stringify({ model: 'm', choices, usage: { prompt_tokens: 7, completion_tokens: 3 } });
}
