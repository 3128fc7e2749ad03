import { BACKENDS, type Backend } from '../../config/schemas/hardware.ts';

export type Vendor = 'nvidia' | 'amd' | 'intel';

/** A GPU as one backend of llama-server sees it. A card that two backends can drive is two devices. */
export interface Device {
  backend: Backend;
  /** What `--device` calls it, such as `CUDA0`. */
  id: string;
  name: string;
  /** 0 where it is unknown. */
  memoryBytes: number;
}

/** A machine, and what its llama-server can do. */
export interface Machine {
  /** The makers of the graphics cards that the kernel lists, whether or not llama-server can use them. */
  vendors: Vendor[];
  devices: Device[];
  memoryBytes: number;
  /** The flags, and values of flags, that `llama-server --help` lists. */
  flags: ReadonlySet<string>;
}

const BACKEND_BY_PREFIX = new Map<string, Backend>([
  ['CUDA', 'cuda'],
  ['ROCm', 'hip'],
  ['HIP', 'hip'],
  ['MTL', 'metal'],
  ['Metal', 'metal'],
  ['SYCL', 'sycl'],
  ['Vulkan', 'vulkan'],
]);

/** Reads the output of `llama-server --list-devices`. */
export function readDevices(listing: string): Device[] {
  const lines = listing.matchAll(/^\s*(([A-Za-z]+)\d*): (.*) \((\d+) MiB, \d+ MiB free\)\s*$/gm);
  return [...lines].flatMap(([, id = '', prefix = '', name = '', mib]) => {
    const backend = BACKEND_BY_PREFIX.get(prefix);
    // Mesa's llvmpipe is the CPU posing as a GPU.
    return backend && !name.startsWith('llvmpipe') ? [{ backend, id, name, memoryBytes: Number(mib) * 2 ** 20 }] : [];
  });
}

export function readFlags(help: string): Set<string> {
  const entries = help.split('\n').filter((line) => line.startsWith('-') && !line.includes('has been removed'));
  return new Set(entries.join(' ').split(/[\s,|[\]{}]+/));
}

/** Those that have a device here, best first. */
export function usableBackends({ devices }: Machine): Backend[] {
  return BACKENDS.filter((backend) => backend === 'cpu' || devices.some((device) => device.backend === backend));
}

export function gpusOf({ devices }: Machine, backend: Backend): Device[] {
  return devices.filter((device) => device.backend === backend);
}
