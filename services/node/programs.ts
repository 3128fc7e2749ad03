import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Vendor } from '../../libs/llama/hardware/machine.ts';
import { LLAMA_SERVER, llamaEnvironment } from '../../libs/setup/llama-server.ts';
import { ensureProgram, type Program } from '../../libs/setup/program.ts';
import type { Report } from '../../libs/setup/report.ts';

const LLAMA_SWAP: Program = {
  title: 'llama-swap',
  commands: ['llama-swap'],
  packages: { brew: 'mostlygeek/llama-swap/llama-swap' },
  advice: 'Put llama-swap on PATH (https://github.com/mostlygeek/llama-swap/releases), and start again.',
};

export interface Programs {
  llamaServer: string;
  llamaSwap: string;
  /** Both demand it, so that other users of the machine cannot call them. */
  key: string;
  env: NodeJS.ProcessEnv;
}

/** A build for a GPU gets a folder of its own, as the starter model may have installed one for the CPU. */
function ensureLlamaServer(vendors: readonly Vendor[], programsDir: string, report: Report): Promise<string> {
  if (vendors.length === 0) return ensureProgram(LLAMA_SERVER, programsDir, report);
  const build = vendors.includes('nvidia') ? 'cuda' : 'vulkan';
  const packages = { ...LLAMA_SERVER.packages, conda: `llama.cpp=*=${build}*` };
  return ensureProgram({ ...LLAMA_SERVER, packages }, join(programsDir, build), report);
}

export async function ensurePrograms(
  vendors: readonly Vendor[],
  programsDir: string,
  report: Report,
): Promise<Programs> {
  const llamaSwap = await ensureProgram(LLAMA_SWAP, programsDir, report);
  const llamaServer = await ensureLlamaServer(vendors, programsDir, report);
  const key = randomBytes(24).toString('hex');
  // CUDA's own order is fastest first, and nvidia-smi's is by bus.
  return { llamaServer, llamaSwap, key, env: { CUDA_DEVICE_ORDER: 'PCI_BUS_ID', ...llamaEnvironment(key) } };
}
