import type { Device } from '../hardware/machine.ts';
import { type Fit, fitContext, isEmbedding, type Subject } from './fit.ts';

const USABLE_VRAM = 0.92;
/** On a CPU, the system and the gateway live in the same memory. */
const USABLE_RAM = 0.75;

/** The hardware that the node's models share. */
export interface Site {
  /** The selected ones. None means the CPU. */
  gpus: Device[];
  layout: 'span' | 'pin';
  memoryBytes: number;
}

export interface Placement {
  /** Positions among the selected GPUs. */
  gpus: number[];
  /** The share of the model on each of them. They add up to 1. */
  shares: number[];
  fit: Fit;
}

export function pinnedGpu(layout: string | undefined): number | undefined {
  return layout?.startsWith('gpu:') ? Number(layout.slice('gpu:'.length)) : undefined;
}

/** Under `pin`, the heaviest model goes first, each to the GPU that it leaves least full. */
function chooseGpus<T extends Subject>(models: readonly T[], { gpus, layout }: Site): Map<T, number[]> {
  const all = gpus.map((_, at) => at);
  const loads = gpus.map(() => 0);
  const chosen = new Map<T, number[]>();
  const isFree = (model: T): number => Number(model.settings.layout === undefined);
  for (const model of models.toSorted((a, b) => isFree(a) - isFree(b) || b.facts.weightBytes - a.facts.weightBytes)) {
    const { weightBytes } = model.facts;
    const fullness = (at: number): number => ((loads[at] ?? 0) + weightBytes) / (gpus[at]?.memoryBytes || 1);
    const emptiest =
      layout === 'pin' && isFree(model) ? all.toSorted((a, b) => fullness(a) - fullness(b))[0] : undefined;
    const pin = pinnedGpu(model.settings.layout) ?? emptiest;
    chosen.set(model, pin === undefined ? all : [pin]);
    if (pin !== undefined) loads[pin] = (loads[pin] ?? 0) + weightBytes;
  }
  return chosen;
}

function placeOne(model: Subject, gpus: number[], leftBytes: number[], known: boolean): Placement {
  const { tensor_split = [] } = model.settings;
  const isSplitByHand = tensor_split.length > 0 && leftBytes.length > 1;
  const weights = leftBytes.map((bytes, at) => (isSplitByHand ? (tensor_split[at] ?? 0) : Math.max(bytes, 1)));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const shares = weights.map((weight) => weight / total);
  // The GPU that fills up first sets the limit.
  const room = Math.min(...shares.map((share, at) => (share > 0 ? Math.max(leftBytes[at] ?? 0, 0) / share : Infinity)));
  return { gpus, shares, fit: fitContext(model, known ? Math.round(room) : undefined) };
}

/**
 * Gives each model its GPUs and its context. A GPU holds one chat model at a time, and beside it one embedding model,
 * so the largest embedding model's memory is set aside first.
 */
export function place<T extends Subject>(models: readonly T[], site: Site): Map<T, Placement> {
  const onCpu = site.gpus.length === 0;
  const usable = onCpu ? [USABLE_RAM * site.memoryBytes] : site.gpus.map((gpu) => USABLE_VRAM * gpu.memoryBytes);
  const setAside = usable.map(() => 0);
  const placements = new Map<T, Placement>();
  for (const embedding of [true, false]) {
    const left = usable.map((bytes, at) => bytes - (setAside[at] ?? 0));
    const kind = models.filter((model) => isEmbedding(model) === embedding);
    for (const [model, gpus] of chooseGpus(kind, site)) {
      const places = onCpu ? [0] : gpus;
      const known = places.every((at) => usable[at]);
      const leftBytes = places.map((at) => (known ? (left[at] ?? 0) : 0));
      const placement = placeOne(model, gpus, leftBytes, known);
      placements.set(model, placement);
      for (const [index, at] of places.entries()) {
        setAside[at] = Math.max(setAside[at] ?? 0, placement.fit.need_bytes * (placement.shares[index] ?? 0));
      }
    }
  }
  return placements;
}
