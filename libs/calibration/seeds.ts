import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { Example } from '../classify/labels.ts';
import { packagePath } from '../common/package-path.ts';
import { SEED_CLIENT, type StoredSample } from './sample.ts';

/** The built-in requests, as samples that neither side has answered. Their ids depend only on the model. */
export async function seedSamples(local_model: string, profile: string, now: number): Promise<StoredSample[]> {
  const lines = (await readFile(packagePath('libs', 'calibration', 'seeds.jsonl'), 'utf8')).trim().split('\n');
  return lines.map((line, at) => {
    const { text, task, difficulty }: Example = JSON.parse(line);
    return {
      id: `seed-${hash('sha256', local_model).slice(0, 12)}-${at}`,
      time: now + at,
      client: SEED_CLIENT,
      profile,
      task,
      difficulty,
      local_model,
      question: text,
      bytes: Buffer.byteLength(text),
      opinions: [],
      attempts: 0,
      texts: { protocol: 'chat', request: { messages: [{ role: 'user', content: text }] } },
    };
  });
}
