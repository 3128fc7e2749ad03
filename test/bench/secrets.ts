/**
 * Measures how much ordinary text the secret scan flags, and what the scan costs.
 *
 *   npx tsx test/bench/secrets.ts [--show] PATH...
 *
 * A .jsonl file counts as one prompt a line, in the field `text`. A folder counts as its source files.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parseConfig } from '../../libs/config/parse.ts';
import { findSecrets } from '../../libs/routing/secrets/scan.ts';

const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|rb|c|cc|h|sh|lua|json|ya?ml|toml)$/;
const REQUESTS_TIMED = 200;
const ROUNDS = 9;

const config = parseConfig({ 'profiles.yaml': 'fingerprint_salt: bench' }).config!;
const { values, positionals } = parseArgs({ options: { show: { type: 'boolean' } }, allowPositionals: true });

function* samples(path: string): Generator<[name: string, text: string]> {
  if (path.endsWith('.jsonl')) {
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    for (const [index, line] of lines.entries()) yield [`${path}:${index + 1}`, JSON.parse(line).text];
    return;
  }
  for (const entry of readdirSync(path, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name);
    if (entry.isFile() && SOURCE_FILE.test(file)) yield [file, readFileSync(file, 'utf8')];
  }
}

const request = (content: string): unknown => ({ model: 'auto', messages: [{ role: 'user', content }] });

/** The median, over several rounds, of the CPU time for one request of this size. */
function microseconds(corpus: string, characters: number): string {
  const stride = Math.max(0, Math.floor((corpus.length - characters) / REQUESTS_TIMED));
  const bodies = Array.from({ length: REQUESTS_TIMED }, (_, i) =>
    JSON.parse(JSON.stringify(request(corpus.slice(i * stride, i * stride + characters)))),
  );
  const repeats = Math.ceil(50_000 / characters);
  const rounds = Array.from({ length: ROUNDS }, () => {
    const start = process.cpuUsage();
    for (let i = 0; i < repeats; i++) for (const body of bodies) findSecrets(body, config);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / repeats / bodies.length;
  });
  return rounds.sort((a, b) => a - b)[ROUNDS >> 1]!.toFixed(1);
}

for (const path of positionals) {
  let [total, flagged, corpus] = [0, 0, ''];
  for (const [name, text] of samples(path)) {
    const findings = findSecrets(request(text), config);
    total++;
    if (findings.length > 0) flagged++;
    if (findings.length > 0 && values.show) console.log(name, findings.map((finding) => finding.detector).join(' '));
    if (corpus.length < 4e6) corpus += `${text.slice(0, 8000)}\n`;
  }
  const times = `${microseconds(corpus, 2000)} µs per 2 KB, ${microseconds(corpus, 120_000)} µs per 120 KB`;
  console.log(`${path}: ${flagged} of ${total} flagged (${((100 * flagged) / total).toFixed(3)}%); ${times}`);
}
