import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from './anthropic.ts';
import { startNode } from './node.ts';
import { startProvider } from './provider.ts';

const schema = { type: 'object' as const, properties: { city: { type: 'string' } }, required: ['city'] };

async function openAi(start, options = {}) {
  const upstream = await start({ key: 'k', ...options });
  onTestFinished(() => upstream.close());
  return new OpenAI({ baseURL: `${upstream.url}/v1`, apiKey: 'k', maxRetries: 0 });
}

describe.each([false, true])('a tool loop with the official SDKs, streamed: %s', (streamed) => {
  test.each([
    ['a provider', startProvider],
    ['a node', startNode],
  ])('Chat Completions on %s', async (_, start) => {
    const { completions } = (await openAi(start)).chat;
    const messages: any[] = [{ role: 'user', content: 'Weather?' }];
    const tools = [{ type: 'function' as const, function: { name: 'weather', parameters: schema } }];
    const body = { model: 'small', messages, tools };
    const ask = () =>
      streamed
        ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
        : completions.create(body);

    const [{ message, finish_reason }] = (await ask()).choices as any;
    expect(finish_reason).toBe('tool_calls');
    expect(message.tool_calls[0].function).toMatchObject({ name: 'weather', arguments: '{"city":"text"}' });
    messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'rain' });
    const last = await ask();
    expect(last.choices[0]!.message.content).toBe('The tool said: rain');
    expect(last.usage!.completion_tokens).toBe(5);
  });

  test('Responses', async () => {
    const { responses } = await openAi(startProvider);
    const input: any[] = [{ role: 'user', content: 'Weather?' }];
    const tools = [{ type: 'function' as const, name: 'weather', parameters: schema, strict: false }];
    const body = { model: 'm', input, tools, reasoning: { summary: 'auto' as const } };
    const ask = () => (streamed ? responses.stream(body).finalResponse() : responses.create(body));

    const { output } = (await ask()) as any;
    expect(output).toMatchObject([{ type: 'reasoning' }, { name: 'weather', arguments: '{"city":"text"}' }]);
    input.push(...output, { type: 'function_call_output', call_id: output[1].call_id, output: 'rain' });
    expect((await ask()).output[1]).toMatchObject({ content: [{ text: 'The tool said: rain' }] });
  });

  test('Messages', async () => {
    const upstream = await startAnthropic({ key: 'k' });
    onTestFinished(() => upstream.close());
    const client = new Anthropic({ baseURL: upstream.url, apiKey: 'k', maxRetries: 0 });
    const messages: any[] = [{ role: 'user', content: 'Weather?' }];
    const thinking = { type: 'enabled' as const, budget_tokens: 1024 };
    const counted = { model: 'm', messages, tools: [{ name: 'weather', input_schema: schema }], thinking };
    const body = { ...counted, max_tokens: 2000 };
    const ask = () => (streamed ? client.messages.stream(body).finalMessage() : client.messages.create(body));

    const { content, stop_reason } = (await ask()) as any;
    expect(stop_reason).toBe('tool_use');
    expect(content).toMatchObject([{ type: 'thinking' }, { name: 'weather', input: { city: 'text' } }]);
    const result = { type: 'tool_result', tool_use_id: content[1].id, content: 'rain' };
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
    const last = await ask();
    expect(last.content[1]).toMatchObject({ text: 'The tool said: rain' });
    expect(await client.messages.countTokens(counted)).toEqual({ input_tokens: last.usage.input_tokens });
  });
});

test.each([
  ['a provider', startProvider, ['text', 'vectors']],
  ['a node', startNode, { text: {}, vectors: { embedding: true } }],
])('%s lists models, completes text within max_tokens and embeds', async (_, start, models) => {
  const client = await openAi(start, { models });
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(['text', 'vectors']);
  const completion = await client.completions.create({ model: 'text', prompt: 'Hi', max_tokens: 2 });
  expect(completion.choices).toMatchObject([{ text: 'Hello fr', finish_reason: 'length' }]);
  const { data } = await client.embeddings.create({ model: 'vectors', input: ['a', 'b', 'a'] });
  expect(data[0]!.embedding).toHaveLength(8);
  expect(data[0]!.embedding).toEqual(data[2]!.embedding);
  expect(data[0]!.embedding).not.toEqual(data[1]!.embedding);
});
