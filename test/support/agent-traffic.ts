import { pathToFileURL } from 'node:url';
import { packagePath } from '../../libs/common/package-path.ts';
import type { Gateway } from './gateway.ts';
import type { TurnoutProcess } from './turnout-process.ts';

const AT_ONCE = 32;

/** The environment of a process that `retainedBytes` can ask. */
export const HEAP_ENV = {
  NODE_OPTIONS: `--expose-gc --import ${pathToFileURL(packagePath('test/support/heap-on-signal.mjs'))}`,
};

async function ask(process: TurnoutProcess, signal: NodeJS.Signals, answer: RegExp): Promise<number> {
  const from = process.lines.length;
  process.signal(signal);
  return Number((await process.logged(answer, from))[1]);
}

export const retainedBytes = (process: TurnoutProcess) => ask(process, 'SIGUSR2', /^retains (\d+) bytes/);
export const retainedBufferBytes = (process: TurnoutProcess) => ask(process, 'SIGUSR2', /(\d+) of them in buffers/);
/** How many of the turns below still have a part of their prompt in the heap. */
export const retainedTurns = (process: TurnoutProcess) => ask(process, 'SIGHUP', /^retains text of (\d+) turns/);

/** A turn of an agent that shares nothing with any other: a new session, prefix and 20 KB tool result. */
function turn(n: number) {
  const call = { id: `call_${n}`, type: 'function', function: { name: 'read', arguments: `{"file":"${n}.txt"}` } };
  return {
    model: n % 2 ? 'auto' : 'acme/big',
    stream: n % 4 < 2,
    max_tokens: 20,
    user: `session-${n}`,
    tools: [{ type: 'function', function: { name: 'read', parameters: { type: 'object' } } }],
    messages: [
      { role: 'system', content: `You are agent number ${n}.` },
      { role: 'user', content: `Sum up the file ${n}.txt.` },
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: `Line of ${n}. `.padEnd(20).repeat(1000) },
    ],
  };
}

/** Sends the turns numbered from `from` up to `to`, and waits until the fleet is idle. */
export async function sendAgentTurns(gateway: Gateway, from: number, to: number): Promise<void> {
  let next = from;
  const caller = async () => {
    while (next < to) {
      const headers = { 'x-turnout-conversation': `session-${next}` };
      const response = await gateway.post('/v1/chat/completions', turn(next++), { headers });
      const text = await response.text();
      if (!response.ok) throw new Error(text);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, caller));
  await gateway.idle();
}
