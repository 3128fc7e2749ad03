import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Machine, readDevices, readFlags, type Vendor } from './machine.ts';

/** A first start of CUDA compiles kernels. */
const ASK_TIMEOUT_MS = 120_000;
const DISPLAY_CLASS = '0x03';
const VENDOR_IDS = { nvidia: '0x10de', amd: '0x1002', intel: '0x8086' } as const;

/** The makers of the graphics cards on the PCI bus. */
export async function detectVendors(sysfs: string): Promise<Vendor[]> {
  const bus = join(sysfs, 'bus/pci/devices');
  const found = new Set<string>();
  for (const address of await readdir(bus).catch(() => [])) {
    const read = (file: string): Promise<string> => readFile(join(bus, address, file), 'utf8').catch(() => '');
    if ((await read('class')).startsWith(DISPLAY_CLASS)) found.add((await read('vendor')).trim());
  }
  return (Object.keys(VENDOR_IDS) as Vendor[]).filter((vendor) => found.has(VENDOR_IDS[vendor]));
}

/** GPUs and their memory come from llama-server itself, as only it knows which it can drive and in what order. */
export async function detectMachine(llamaServer: string, env: NodeJS.ProcessEnv, vendors: Vendor[]): Promise<Machine> {
  const ask = async (flag: string): Promise<string> => {
    const { stdout } = await promisify(execFile)(llamaServer, [flag], { env, timeout: ASK_TIMEOUT_MS });
    return stdout;
  };
  const [help, listing] = await Promise.all([ask('--help'), ask('--list-devices')]);
  const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { vendors, devices: readDevices(listing), memoryBytes, flags: readFlags(help) };
}
