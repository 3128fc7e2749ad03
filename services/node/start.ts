import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { formatIssue } from '../../libs/config/load.ts';
import { loadNodeFiles } from '../../libs/config/node-files.ts';
import type { ManagedSettings, NodeSettings } from '../../libs/config/settings.ts';
import type { Host, Stop } from '../../libs/host/host.ts';
import { Library } from '../../libs/llama/gguf/library.ts';
import { detectMachine, detectVendors } from '../../libs/llama/hardware/detect.ts';
import { claimSocketFolder } from '../../libs/setup/socket-folder.ts';
import { Downloads } from './downloads.ts';
import { answerErrands } from './errands.ts';
import { Manager } from './manager.ts';
import { Planner } from './planner.ts';
import { ensurePrograms } from './programs.ts';
import { freePorts, Swap } from './swap.ts';
import { HubToken } from './token.ts';
import { Tuner } from './tuner.ts';
import { viewGpus } from './views.ts';

function summary(name: string, planner: Planner, modelDirs: readonly string[]): string {
  const gpus = viewGpus(planner).gpus;
  const selected = gpus.filter((gpu) => gpu.selected).map((gpu) => gpu.name);
  const unused =
    gpus.length > selected.length ? `; hardware.yaml can select ${gpus.length - selected.length} more` : '';
  const where =
    selected.length > 0 ? `${selected.join(' and ')} (${planner.plan.hardware.backend}${unused})` : 'its CPU';
  return `The node ${name} runs on ${where}. Models in ${modelDirs.join(' and ')}: ${planner.plan.models.length}.`;
}

/** Starts the node's llama-swap and all that manages it, and returns the server for the executor to stand beside. */
export async function startNode(host: Host, managed: ManagedSettings, stops: Stop[]): Promise<NodeSettings> {
  const { settings, fleet, report } = host;
  const { name, modelDirs } = managed;
  const { files, errors } = await loadNodeFiles(settings.configDir);
  if (!files) throw new Error(["The node's files are not valid.", ...errors.map(formatIssue)].join('\n  '));
  const folder = join(settings.dataDir, 'node');
  const claim = await claimSocketFolder(folder);
  if (!claim) throw new Error(`Another node runs on ${settings.dataDir}. Give this one its own with --data.`);
  stops.push(claim.release);

  const vendors = await detectVendors(managed.sysfs);
  const programs = await ensurePrograms(vendors, settings.programsDir, report);
  const machine = await detectMachine(programs.llamaServer, programs.env, vendors);
  await mkdir(modelDirs[0], { recursive: true });
  const planner = new Planner(settings.configDir, files, new Library(modelDirs), machine);
  const swap = new Swap(programs, await freePorts(1), folder, report);
  const manager = new Manager(planner, swap, folder, fleet.link);
  stops.push(() => manager.stop());
  await manager.start();

  const token = new HubToken(settings, managed);
  const downloads = new Downloads(manager, token, modelDirs[0], join(folder, 'downloads.json'));
  const tuner = new Tuner(manager, programs, fleet);
  stops.push(async () => void (await Promise.all([downloads.stop(), tuner.stop()])));
  await downloads.resume();
  answerErrands(fleet, { name, programs, manager, downloads, token, tuner });
  await fleet.link.presence.advertise({ manages: name });

  host.managed = manager.managed;
  report(summary(name, planner, modelDirs));
  return { name, url: swap.url, key: programs.key };
}
