import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, rename, rm, symlink } from 'node:fs/promises';
import { basename, delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { inTurn } from '../common/in-turn.ts';
import type { Report } from './report.ts';

const INSTALL_DEADLINE_MS = 20 * 60_000;
const PROGRESS_EVERY_MS = 15_000;
const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];
const SYSTEM_MANAGERS = {
  brew: { asRoot: false, commands: (name: string): string[][] => [['install', name]] },
  'apt-get': {
    asRoot: true,
    // A new machine often installs its own updates first, and holds the lock meanwhile.
    commands: (name: string): string[][] => [
      ['update'],
      ['install', '-y', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=600', name],
    ],
  },
  dnf: { asRoot: true, commands: (name: string): string[][] => [['install', '-y', name]] },
  apk: { asRoot: true, commands: (name: string): string[][] => [['add', name]] },
};
type SystemManager = keyof typeof SYSTEM_MANAGERS;

const execute = promisify(execFile);
/** A package manager locks its files, so it gets one install at a time. */
const turns = new Map<string, ReturnType<typeof inTurn>>();

export interface Program {
  /** What messages call it. */
  title: string;
  /** Executables that serve alike, best first. The first also names its folder in `programsDir`. */
  commands: [string, ...string[]];
  /** Judges the output of `--version`. Without it, any version serves. */
  isRecentEnough?(version: string): boolean;
  /** Its name with each package manager that has it. */
  packages: Partial<Record<'conda' | SystemManager, string>>;
  /** What the user can do when it cannot be installed. */
  advice: string;
}

interface Installer {
  manager: string;
  install(): Promise<void>;
}

/** The path of a program, which is first installed if it is neither in `programsDir` nor on PATH. */
export async function ensureProgram(program: Program, programsDir: string, report: Report): Promise<string> {
  const home = join(programsDir, program.commands[0]);
  const present = await findProgram(program, home);
  if (present) return present;

  const failures: string[] = [];
  for (const { manager, install } of installersAtHand(program, home, report)) {
    const progress = setInterval(() => report(`  ${manager} is still at work`), PROGRESS_EVERY_MS);
    try {
      const turn = turns.get(manager) ?? inTurn();
      turns.set(manager, turn);
      await turn(install);
      const installed = await findProgram(program, home);
      if (installed) return installed;
      failures.push(`${manager} finished, but gave no usable ${program.commands[0]}.`);
    } catch (error) {
      failures.push(`${manager} failed: ${(error as Error).message.trim().split('\n').slice(-3).join(' ')}`);
    } finally {
      clearInterval(progress);
    }
  }
  if (failures.length === 0) failures.push('No package manager that this user can run is on PATH and has it.');
  throw new Error(
    [`${program.title} is missing and could not be installed.`, ...failures, program.advice].join('\n  '),
  );
}

async function findProgram({ commands, isRecentEnough }: Program, home: string): Promise<string | undefined> {
  for (const path of executables(commands, [join(home, 'bin'), ...pathFolders()])) {
    if (!isRecentEnough) return path;
    const version = await execute(path, ['--version'], { timeout: 10_000 }).catch(() => undefined);
    if (version && isRecentEnough(version.stdout)) return path;
  }
  return undefined;
}

/** Conda clients come first, as they change nothing outside the project's cache and need no privileges. */
function* installersAtHand(program: Program, home: string, report: Report): Generator<Installer> {
  const onPath = (name: string): boolean => executables([name], pathFolders()).length > 0;
  for (const manager of CONDA_CLIENTS.filter(onPath)) {
    const { conda } = program.packages;
    if (!conda) break;
    report(`Installing ${program.title} from conda-forge into ${home} with ${manager}`);
    yield { manager, install: () => installFromCondaForge(manager, conda, home) };
  }
  for (const manager of (Object.keys(SYSTEM_MANAGERS) as SystemManager[]).filter(onPath)) {
    const { asRoot, commands } = SYSTEM_MANAGERS[manager];
    const needsSudo = asRoot && process.getuid?.() !== 0;
    const name = program.packages[manager];
    if (!name || (needsSudo && !onPath('sudo'))) continue;
    // With -n, sudo runs only what needs no password, and never prompts.
    const lead = needsSudo ? ['sudo', '-n', manager] : [manager];
    const install = async (): Promise<void> => {
      for (const args of commands(name)) {
        report(`Installing ${program.title} for the whole system: ${[...lead, ...args].join(' ')}`);
        await run([...lead, ...args]);
      }
    };
    yield { manager, install };
  }
}

/** A conda environment cannot be renamed, so `home` is a link that is made once the environment is whole. */
async function installFromCondaForge(client: string, spec: string, home: string): Promise<void> {
  const prefix = `${home}-${randomUUID().slice(0, 8)}`;
  await mkdir(resolve(home, '..'), { recursive: true });
  try {
    await run([client, 'create', '--yes', '--quiet', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
    await symlink(basename(prefix), `${prefix}.link`);
    await rename(`${prefix}.link`, home);
  } catch (error) {
    await rm(prefix, { recursive: true, force: true });
    throw error;
  }
}

async function run([command = '', ...args]: string[]): Promise<void> {
  const running = execute(command, args, {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    timeout: INSTALL_DEADLINE_MS,
    maxBuffer: 64 * 2 ** 20,
  });
  running.child.stdin?.end();
  await running;
}

function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(Boolean);
}

function executables(names: string[], folders: string[]): string[] {
  return names.flatMap((name) => folders.map((folder) => resolve(folder, name))).filter(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
