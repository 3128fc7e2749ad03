import { type Machine, readFlags } from '../../libs/llama/hardware/machine.ts';
import { FIELD_FLAGS } from '../../libs/llama/plan/flag-names.ts';
import { GIB } from './gguf.ts';

/** The help of a llama-server that has every typed flag but `--moe-cache-mib`, and not all kinds of speculation. */
export const HELP = [
  ...Object.values(FIELD_FLAGS).flatMap((names) => (names[0] === '--moe-cache-mib' ? [] : `${names.join(', ')} N`)),
  '-m, --model FNAME',
  '-a, --alias STRING',
  '-t, --threads N',
  '--pooling {none,mean,cls,last,rank}',
  '--device-draft <dev1,dev2,..>',
  '--spec-type none,draft-simple,draft-mtp,ngram-mod',
  '--spec-ngram-size-n N     the argument has been removed',
].join('\n');

/** A machine with one CUDA device for each size in GiB, which Vulkan can drive too. */
export function machineWith(...gib: number[]): Machine {
  const devices = (['cuda', 'vulkan'] as const).flatMap((backend) =>
    gib.map((size, at) => {
      const id = `${backend === 'cuda' ? 'CUDA' : 'Vulkan'}${at}`;
      return { backend, id, name: 'GPU', memoryBytes: size * GIB };
    }),
  );
  return { vendors: gib.length > 0 ? ['nvidia'] : [], devices, memoryBytes: 16 * GIB, flags: readFlags(HELP) };
}
