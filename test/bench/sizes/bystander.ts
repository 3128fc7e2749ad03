// Sends one small request after another, and answers each message with the longest that one took since the last.
// It is a process of its own, so that only the gateway can make it wait. Usage: tsx bystander.ts URL KEY
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';

const [url, key] = process.argv.slice(2);
const options = {
  method: 'POST',
  headers: { authorization: `Bearer ${key}` },
  body: JSON.stringify({ model: 'acme/big', max_tokens: 20, messages: [{ role: 'user', content: 'Hello' }] }),
} as const;

let asked = false;
process.on('message', () => {
  asked = true;
});
process.on('disconnect', () => process.exit());
for (let longestMs = 0; ; await sleep(5)) {
  const began = performance.now();
  const { statusCode, body } = await request(`${url}/v1/chat/completions`, options);
  const text = await body.text();
  if (statusCode !== 200) throw new Error(text);
  longestMs = Math.max(longestMs, performance.now() - began);
  if (!asked) continue;
  process.send!(longestMs);
  [asked, longestMs] = [false, 0];
}
