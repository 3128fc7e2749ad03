import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { errorBody, streamError } from '../../libs/protocol/errors.ts';
import { openExchange } from '../../libs/protocol/exchange.ts';
import { readRequest } from '../../libs/protocol/request.ts';
import type { Protocol, Target } from '../../libs/protocol/types.ts';
import { receive } from './wire.ts';

export function sdks(fetch: (url: any, init: any) => Promise<Response>) {
  const options = { apiKey: 'key', maxRetries: 0, fetch };
  return {
    openai: new OpenAI({ ...options, baseURL: 'http://127.0.0.1/v1' }),
    anthropic: new Anthropic({ ...options, baseURL: 'http://127.0.0.1' }),
  };
}

/** The official SDKs, joined to an upstream by the protocol library alone. `cut` splits the upstream's bytes. */
export function bridge(upstream: { url: string }, target: Target, cut = (bytes: Buffer) => [bytes]) {
  const replies: ReturnType<typeof receive>[] = [];
  const clients = sdks(async (url, init) => {
    const { pathname } = new URL(url);
    const protocol = pathname.split('/')[2] as Protocol;
    const request = readRequest(protocol, pathname, Object.fromEntries(init.headers), Buffer.from(init.body));
    const exchange = openExchange(request, target);
    const { path, headers, body } = exchange;
    const response = await fetch(`${upstream.url}/v1${path}`, { method: 'POST', headers, body });
    const bytes = Buffer.from(await response.arrayBuffer());
    const reply = receive(exchange, cut(bytes), response.status, Object.fromEntries(response.headers));
    replies.push(reply);
    const { text, failure, contentType } = reply;
    if (failure && !text) {
      return new Response(failure.body ?? errorBody(protocol, failure.problem), { status: failure.problem.status });
    }
    const ending = failure ? streamError(protocol, failure.problem, failure.body) : '';
    return new Response(text + ending, { headers: { 'content-type': contentType } });
  });
  return { ...clients, replies };
}

type Clients = ReturnType<typeof sdks> & { model?: string };

const schema = { type: 'object' as const, properties: { d: { type: 'string' } } };
const NAMES = ['ls', 'now'];

/** One turn through each SDK: it adds the answer and its tools' results to `history`, and says what the answer held. */
export const TURNS = {
  async chat({ openai, model = 'auto' }: Clients, history: any[], stream: boolean) {
    const tools = NAMES.map((name) => ({ type: 'function' as const, function: { name, parameters: schema } }));
    const body = { model, messages: history, tools };
    const { choices, usage } = await (stream
      ? openai.chat.completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
      : openai.chat.completions.create(body));
    const { message, finish_reason: stop } = choices[0] as any;
    const calls: any[] = message.tool_calls ?? [];
    history.push(message, ...calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'done' })));
    const called = calls.map((call) => [call.function.name, JSON.parse(call.function.arguments || '{}')]);
    return { text: message.content ?? '', called, stop, usage };
  },

  async messages({ anthropic, model = 'auto' }: Clients, history: any[], stream: boolean) {
    const tools = NAMES.map((name) => ({ name, input_schema: schema }));
    const body = { model, max_tokens: 2000, system: 'Be brief.', messages: history, tools };
    const message = await (stream ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body));
    const calls = message.content.filter((block) => block.type === 'tool_use');
    const results = calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'done' }));
    history.push({ role: 'assistant', content: message.content });
    if (results.length > 0) history.push({ role: 'user', content: results });
    const joined = (key: string) => message.content.map((block: any) => block[key] ?? '').join('');
    const called = calls.map(({ name, input }) => [name, input]);
    return {
      text: joined('text'),
      reasoning: joined('thinking'),
      called,
      stop: message.stop_reason,
      usage: message.usage,
    };
  },

  async responses({ openai, model = 'auto' }: Clients, history: any[], stream: boolean) {
    const tools = NAMES.map((name) => ({ type: 'function' as const, name, parameters: schema, strict: false }));
    const body = { model, instructions: 'Be brief.', input: history, tools };
    const response = await (stream ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
    const output: any[] = response.output.map(({ parsed_arguments: _, ...item }: any) => item);
    const calls = output.filter((item) => item.type === 'function_call');
    history.push(...output, ...calls.map(({ call_id }) => ({ type: 'function_call_output', call_id, output: 'done' })));
    const joined = (key: string) =>
      output
        .flatMap((item) => item[key] ?? [])
        .map((part) => part.text)
        .join('');
    const called = calls.map((call) => [call.name, JSON.parse(call.arguments || '{}')]);
    return {
      text: joined('content'),
      reasoning: joined('summary'),
      called,
      stop: response.status,
      usage: response.usage,
    };
  },
};
