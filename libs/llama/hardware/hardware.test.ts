import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { machineWith } from '../../../test/support/machines.ts';
import { detectVendors } from './detect.ts';
import { readDevices, usableBackends } from './machine.ts';

test.each([
  [
    [
      'CUDA0: NVIDIA GeForce RTX 4090 (24080 MiB, 23665 MiB free)',
      'Vulkan0: NVIDIA GeForce RTX 4090 (24564 MiB, 24000 MiB free)',
    ],
    'cuda vulkan cpu',
    24_080,
  ],
  [
    [
      'Vulkan0: AMD Radeon RX 7900 XTX (RADV NAVI31) (24560 MiB, 24560 MiB free)',
      'ROCm0: Radeon RX 7900 XTX (24560 MiB, 24524 MiB free)',
    ],
    'hip vulkan cpu',
    24_560,
  ],
  [['Vulkan0: Intel(R) Arc(tm) A770 Graphics (DG2) (16288 MiB, 14659 MiB free)'], 'vulkan cpu', 16_288],
  [['MTL0: Apple M2 Max (49152 MiB, 49151 MiB free)', 'BLAS: Accelerate (0 MiB, 0 MiB free)'], 'metal cpu', 49_152],
  [['BLAS: MKL (0 MiB, 0 MiB free)'], 'cpu', undefined],
  [['Vulkan0: llvmpipe (LLVM 19.1.7, 256 bits) (31200 MiB, 31200 MiB free)'], 'cpu', undefined],
])('%j gives the backends %s', (lines, backends, mib) => {
  const devices = readDevices(['Available devices:', ...lines].join('\n  '));
  expect(usableBackends({ ...machineWith(), devices }).join(' ')).toBe(backends);
  expect(devices[0]?.memoryBytes).toBe(mib && mib * 2 ** 20);
});

test.each([
  ['an NVIDIA data-centre card beside a server display', ['0x030200 0x10de', '0x030000 0x1a03'], ['nvidia']],
  ['AMD beside Intel graphics', ['0x030000 0x8086', '0x038000 0x1002'], ['amd', 'intel']],
  ['an Intel network card', ['0x020000 0x8086'], []],
  ['no PCI bus', [], []],
])('sysfs with %s', async (_, cards, vendors) => {
  const sysfs = await mkdtemp(join(tmpdir(), 'turnout-'));
  onTestFinished(() => rm(sysfs, { recursive: true }));
  for (const [at, card] of cards.entries()) {
    const folder = join(sysfs, `bus/pci/devices/0000:0${at}:00.0`);
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'class'), `${card.split(' ')[0]}\n`);
    await writeFile(join(folder, 'vendor'), `${card.split(' ')[1]}\n`);
  }
  expect(await detectVendors(sysfs)).toEqual(vendors);
});
