// Stands behind `npm start`, `npm test`, `npm run bench` and `npm run build`. It runs on a bare clone, so it imports only Node's modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const inRoot = (...segments) => join(root, ...segments);
const readText = (path) => (fs.existsSync(inRoot(path)) ? fs.readFileSync(inRoot(path), 'utf8') : undefined);

const { bin, engines } = JSON.parse(readText('package.json'));
const BUILD_STAMP = 'dist/.sources';
const BUILD_FAILED = 'The build failed. Fix the errors above, and try again.';
const LOCK = inRoot('.turnout/setup.lock');
const LOCK_LAPSES_MS = 10 * 60_000;

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, args, advice) {
  // Both streams go to stderr, as `npm pack` and its callers own stdout.
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(error ? `Cannot run ${command}: ${error.message}` : advice);
}

/** npm writes node_modules/.package-lock.json last, so an install that was cut short also counts as stale. */
function dependenciesAreStale({ withDevTools }) {
  // A linked node_modules belongs to another checkout, and `npm ci` would empty it.
  if (fs.lstatSync(inRoot('node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const installed = JSON.parse(readText('node_modules/.package-lock.json') ?? '{}').packages ?? {};
  return Object.entries(JSON.parse(readText('package-lock.json')).packages).some(([path, wanted]) => {
    const needed = path !== '' && !wanted.optional && (withDevTools || !(wanted.dev || wanted.devOptional));
    return needed && installed[path]?.version !== wanted.version;
  });
}

function install() {
  console.error('Installing dependencies with npm ci');
  // No dependency needs its install script, and onnxruntime-node's would download CUDA libraries.
  const args = [
    'ci',
    '--no-global',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ];
  run('npm', args, 'The dependencies could not be installed. Fix what npm reports above, and try again.');
}

/** Hashes content, because a copy or a switch of branches makes file times lie. */
function hashSources() {
  const sources = ['libs', 'services', 'config/schemas']
    .filter((folder) => fs.existsSync(inRoot(folder)))
    .flatMap((folder) => fs.readdirSync(inRoot(folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => /\.(tsx?|css|html|svg|json)$/.test(path) && !path.endsWith('.test.ts'));
  const hash = createHash('sha256');
  for (const path of ['tsconfig.json', 'package-lock.json', 'config/router.json', ...sources.sort()])
    hash.update(`${path}\0${readText(path)}\0`);
  return hash.digest('hex');
}

function bundleConsole() {
  const entries = ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((name) => `services/control/console/${name}`);
  const flags = ['--bundle', '--minify', '--format=esm', '--loader:.html=copy', '--loader:.svg=copy'];
  run(
    inRoot('node_modules/.bin/esbuild'),
    [...entries, ...flags, '--outdir=dist/console', '--log-level=warning'],
    BUILD_FAILED,
  );
}

function build() {
  console.error('Building Turnout');
  const sources = hashSources();
  fs.rmSync(inRoot('dist'), { recursive: true, force: true });
  run(inRoot('node_modules/.bin/tsc'), [], BUILD_FAILED);
  bundleConsole();
  fs.chmodSync(inRoot(bin.turnout), 0o755);
  fs.writeFileSync(inRoot(BUILD_STAMP), sources);
}

const buildIsStale = () => readText(BUILD_STAMP) !== hashSources();

/** The lock is a link whose target is its holder's pid. It also lapses, as a pid can pass to another process. */
function lockIsHeld() {
  try {
    const pid = Number(fs.readlinkSync(LOCK));
    return pid !== process.pid && process.kill(pid, 0) && Date.now() - fs.lstatSync(LOCK).mtimeMs < LOCK_LAPSES_MS;
  } catch {
    return false;
  }
}

async function takeLock() {
  fs.mkdirSync(dirname(LOCK), { recursive: true });
  for (let tries = 0; ; tries++) {
    try {
      return fs.symlinkSync(`${process.pid}`, LOCK);
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
    }
    if (!lockIsHeld()) fs.rmSync(LOCK, { force: true });
    else if (tries === 0) console.error('Waiting for another process to finish the set-up');
    await sleep(100);
  }
}

/** Processes that start together, one for each role, take turns: an install or a build first deletes the last one. */
async function setUp({ withDevTools, rebuild = false }) {
  if (!rebuild && !dependenciesAreStale({ withDevTools }) && !buildIsStale()) return;
  await takeLock();
  if (dependenciesAreStale({ withDevTools: true })) install();
  if (rebuild || buildIsStale()) build();
  fs.rmSync(LOCK, { force: true });
}

/** Runs a command-line script in this very process, so that signals reach it and no second Node has to start. */
async function become(script, args) {
  process.argv = [process.execPath, inRoot(script), ...args];
  await import(pathToFileURL(inRoot(script)).href);
}

const oldestNode = engines.node.replace('>=', '');
if (process.versions.node.localeCompare(oldestNode, 'en', { numeric: true }) < 0) {
  fail(`Turnout needs Node ${oldestNode} or later, and this is ${process.versions.node}. See https://nodejs.org.`);
}

const [task, ...args] = process.argv.slice(2);
if (task === 'start') {
  // An installed package comes built, and without its sources.
  if (fs.existsSync(inRoot('tsconfig.json'))) await setUp({ withDevTools: false });
  // npm moves to the package's folder, but paths in the arguments are meant from where the user stands.
  if (process.env.npm_lifecycle_event === 'start' && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
  await become(bin.turnout, ['serve', ...args]);
} else if (task === 'test') {
  await setUp({ withDevTools: true });
  await become('node_modules/vitest/vitest.mjs', ['run', ...args]);
} else if (task === 'bench') {
  await setUp({ withDevTools: true });
  await become('node_modules/tsx/dist/cli.mjs', ['test/bench/gateways.ts', ...args]);
} else if (task === 'build') {
  await setUp({ withDevTools: true, rebuild: true });
} else {
  fail('Usage: node deploy/setup.mjs start|test|bench|build [arguments]');
}
