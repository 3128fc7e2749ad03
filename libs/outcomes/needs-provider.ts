import type { Forecast } from './scorer.ts';

/** Under a quality dial, whether its setting is out of reach otherwise. Without one, whether a loss is the likelier. */
export function needsProvider({ gain, keeps }: Forecast, quality: number | undefined): boolean {
  return quality === undefined ? gain > 0.5 : keeps < quality;
}
