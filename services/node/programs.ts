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

/** The build for the CPU, which the starter model may have installed, comes after the user's own and after CUDA's. */
function ensureLlamaServer(vendors: readonly Vendor[], programsDir: string, report: Report): Promise<string> {
  const packages = vendors.includes('nvidia') ? { conda: 'llama.cpp=*=cuda*' } : {};
  return ensureProgram({ ...LLAMA_SERVER, packages }, join(programsDir, 'cuda'), report).catch((error) => {
    if (packages.conda) report(`Going on without a build for CUDA. ${error.message}`);
    return ensureProgram(LLAMA_SERVER, programsDir, report);
  });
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
