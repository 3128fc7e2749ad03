import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Script } from '../upstreams/core/script.ts';
import { answering } from './questions.ts';
import { FAULT_MS, useScenarios } from './scenario.ts';

const scenario = useScenarios();

scenario(
  'fill the disk',
  async ({ rig: { gateway } }) => {
    // Linux's limit on a file's size fails every write as a full disk does, and needs no privilege.
    const limit = (bytes: string): void => {
      for (const { pid } of gateway.processes) execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
    };
    limit('0');
    await delay(FAULT_MS);
    limit('unlimited');
  },
  { errors: true },
);

scenario('break the configuration', async ({ rig: { gateway } }) => {
  const control = gateway.withRole('control')[0]!;
  for (const name of ['clients.yaml', 'providers.yaml', 'profiles.yaml']) {
    const path = join(gateway.configDir, name);
    const text = await readFile(path, 'utf8');
    const from = control.lines.length;
    await writeFile(path, `${text.slice(0, text.length / 2)}\n\t{\0`);
    await control.logged(/the configuration is refused/, from);
    // A control that starts now has never seen the good file.
    if (name === 'clients.yaml') {
      const other = gateway.withRole('control')[1]!;
      expect(await other.stop()).toBe(0);
      await gateway.restart(other);
    }
    await delay(FAULT_MS / 3);
    await writeFile(path, text);
  }
});

/** The provider bills a whole answer for it, so it takes as long as one. */
const garbage = (...chunks: (string | Uint8Array)[]): Script => ({ chunks, delayMs: 200, tokenMs: 0 });

const TROUBLES: Record<string, Script[]> = {
  hang: [{ hold: 'headers' }, { hold: 0 }, { hold: 5 }],
  'reset their connections': (['headers', 0, 5] as const).map((after) => ({ cut: { after, by: 'reset' } })),
  'send garbage': [
    garbage('<html>Bad gateway</html>'),
    garbage(Uint8Array.of(0xff, 0, 0xc3, 0x28, 10, 10)),
    garbage('data: {"choices":[{"delta":\n\n', 'data: [DONE]\n\n'),
    garbage('null'),
    garbage(),
    { cut: { after: 5, by: 'end' } },
    { error: { status: 502, body: '<html>Bad gateway</html>' } },
  ],
};

for (const [name, scripts] of Object.entries(TROUBLES)) {
  scenario(
    `let upstreams ${name}`,
    async ({ rig, random }) => {
      for (const upstream of rig.upstreams) {
        upstream.script = (call) => ({ ...answering(call), ...scripts[Math.floor(random() * scripts.length * 2)] });
      }
      await delay(FAULT_MS);
      for (const upstream of rig.upstreams) {
        upstream.script = answering;
        upstream.release();
      }
    },
    { errors: true, failedLines: true },
  );
}
