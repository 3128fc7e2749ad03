import { execFileSync } from 'node:child_process';
import OpenAI from 'openai';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readSettings } from '../config/settings.ts';
import { type Starter, startStarter } from './starter.ts';

const settings = readSettings({}, process.env);
let starter: Starter;
let client: OpenAI;

beforeAll(async () => {
  starter = await startStarter(settings, console.log);
  client = new OpenAI({ baseURL: `${starter.url}/v1`, apiKey: starter.key, maxRetries: 0 });
}, 600_000);

afterAll(() => starter?.stop());

test('the converted model answers from what it knows', { timeout: 120_000 }, async () => {
  const answer = await client.chat.completions.create({
    model: starter.model,
    messages: [{ role: 'user', content: 'What is the capital of France?' }],
    temperature: 0,
    max_tokens: 12,
  });
  expect(answer.model).toBe('starter');
  expect(answer.choices[0]!.message.content).toContain('Paris');
});

test('it calls a tool', { timeout: 120_000 }, async () => {
  const parameters = { type: 'object', properties: { city: { type: 'string', enum: ['Paris'] } }, required: ['city'] };
  const answer = await client.chat.completions.create({
    model: starter.model,
    messages: [{ role: 'user', content: 'What is the weather in Paris?' }],
    tools: [{ type: 'function', function: { name: 'get_weather', parameters } }],
    temperature: 0,
    max_tokens: 50,
  });
  expect(answer.choices[0]!.message.tool_calls?.[0]).toMatchObject({ function: { name: 'get_weather' } });
});

test('it needs a key that the process list does not show', async () => {
  const request = { model: starter.model, messages: [{ role: 'user' as const, content: 'Hi' }], max_tokens: 1 };
  await expect(client.withOptions({ apiKey: 'wrong' }).chat.completions.create(request)).rejects.toThrow('401');
  const processes = execFileSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' });
  const commandLine = processes.split('\n').find((line) => line.includes(`--port ${new URL(starter.url).port} `));
  expect(commandLine).toContain('llama-server');
  expect(commandLine).not.toContain(starter.key);
});

test('a second start installs and downloads nothing', async () => {
  const lines: string[] = [];
  const second = await startStarter(settings, (line) => lines.push(line));
  await second.stop();
  expect(lines).toEqual([]);
  await expect(fetch(`${second.url}/health`)).rejects.toThrow();
});
