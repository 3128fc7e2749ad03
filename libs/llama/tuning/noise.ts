import type { Speed } from '../views.ts';

const DEVIATIONS = 3;
const LEAST_GAIN = 0.03;

export function speedOf(samples: readonly number[]): Speed {
  const mean = samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
  const squares = samples.reduce((sum, sample) => sum + (sample - mean) ** 2, 0);
  return { mean, deviation: Math.sqrt(squares / (samples.length - 1)) };
}

/** A win must pass both three standard deviations, of the noisier side, and 3%. */
export function beats(challenger: Speed, holder: Speed): boolean {
  const noise = DEVIATIONS * Math.max(challenger.deviation, holder.deviation);
  return challenger.mean - holder.mean > Math.max(noise, LEAST_GAIN * holder.mean);
}
