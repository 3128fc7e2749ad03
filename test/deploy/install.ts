// Installs Turnout outside the checkout as docs/install.md says, and has it do the main job with the starter model.
// Usage: npx tsx test/deploy/install.ts pack|git. `pack` takes the current build, and `git` the last commit.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../libs/common/package-path.ts';
import { readSettings } from '../../libs/config/settings.ts';
import { program } from '../support/programs.ts';
import { cleanEnv } from '../support/turnout-process.ts';

const source = process.argv[2];
assert.ok(source === 'pack' || source === 'git', 'Usage: npx tsx test/deploy/install.ts pack|git');
const home = mkdtempSync(join(tmpdir(), 'turnout-install-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

function npm(...args: string[]): string {
  const env = { ...process.env, ONNXRUNTIME_NODE_INSTALL: 'skip' };
  return execFileSync('npm', [...args, '--loglevel=error'], { cwd: home, env, encoding: 'utf8' }).trim();
}

const from = source === 'git' ? [`git+${pathToFileURL(packagePath())}`] : ['--ignore-scripts', packagePath()];
const spec = `./${npm('pack', ...from)
  .split('\n')
  .at(-1)}`;
npm('install', '--global', '--prefix', home, '--prefer-offline', '--no-audit', '--no-fund', spec);

// The programs and models that the tests have installed are used again, to save their download.
const folders = [join(home, 'bin'), dirname(await program('redis')), dirname(await program('llamaServer'))];
const env = {
  ...cleanEnv(),
  HOME: home,
  PATH: [...folders, process.env.PATH].join(delimiter),
  TURNOUT_CACHE_DIR: readSettings({}, process.env).cacheDir,
  TURNOUT_LOG_LEVEL: 'warn',
  TURNOUT_LISTEN: '127.0.0.1:0',
};

async function checkServe(): Promise<void> {
  const server = spawn('turnout', ['serve'], { cwd: home, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  try {
    let curl = '';
    for await (curl of createInterface({ input: server.stdout })) if (curl.startsWith('curl ')) break;
    assert.match(curl, /^curl .*"model":"auto"/);
    const answer = JSON.parse(execFileSync('sh', ['-c', `${curl} --silent --show-error`], { encoding: 'utf8' }));
    assert.match(answer.choices[0].message.content, /\w/);
    const ready: any = await (await fetch(new URL('/ready', curl.split(' ')[1]))).json();
    assert.equal((await fetch(new URL('/console/main.js', curl.split(' ')[1]))).status, 200);
    assert.equal(ready.status, 'ready', JSON.stringify(ready));
  } finally {
    server.kill();
  }
  assert.ok(!existsSync(join(home, '.cache/Microsoft')), "ONNX Runtime's telemetry is on");
  assert.deepEqual(await exited, [0, null]);
  assert.match(readFileSync(join(home, '.turnout/data/decisions.jsonl'), 'utf8'), /"task":"chat"/);
}

function checkBatch(): void {
  writeFileSync(join(home, 'in.jsonl'), '{"prompt": "Name a colour."}\n{"prompt": "Name a fruit."}\n');
  const args = ['batch', 'run', 'in.jsonl', '-o', 'out.jsonl', '--max-tokens', '8'];
  execFileSync('turnout', args, { cwd: home, env: { ...env, TURNOUT_HOME: join(home, 'second home') } });
  const results = readFileSync(join(home, 'out.jsonl'), 'utf8').trim().split('\n');
  assert.equal(results.length, 2);
  for (const result of results) assert.match(JSON.parse(result).response.body.choices[0].message.content, /\w/);
}

await checkServe();
checkBatch();
console.log(`Installed from ${source}: turnout serve and turnout batch run work.`);
