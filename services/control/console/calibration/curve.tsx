import type { VNode } from 'preact';
import type { CalibrationReport } from '../../routes/calibration.ts';
import { percent, usd } from '../lib/format.ts';

export type Setting = CalibrationReport['dials'][number]['curve'][number];

const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** Places are percentages, so that the chart fills any width while its labels keep their size. */
const at = (share: number): string => `${share * 100}%`;

/** Quality against the share that goes to a provider, to which the cost is proportional. */
export function Curve({ points, marked }: { points: readonly Setting[]; marked: Setting }): VNode {
  const qualities = points.map(({ quality }) => quality);
  const high = Math.ceil(Math.max(1, ...qualities) * 5 - 1e-9) / 5;
  const low = Math.min(high - 0.2, Math.floor(Math.min(...qualities) * 5) / 5);
  const depth = (quality: number): number => (high - quality) / (high - low);
  const allUsd = points.at(-1)?.monthly_usd;
  const line = points.map(({ provider_share, quality }) => `${provider_share},${depth(quality)}`).join(' ');
  return (
    <svg class="curve" role="img" aria-label="Quality against the share of requests that go to a provider">
      {TICKS.map((tick) => (
        <g key={tick}>
          <line x2="100%" y1={at(tick)} y2={at(tick)} />
          <text x="-8" y={at(tick)} dy="4" text-anchor="end">
            {percent(high - tick * (high - low))}
          </text>
          <text x={at(tick)} y="100%" dy="18" text-anchor="middle">
            {percent(tick)}
          </text>
          <text x={at(tick)} y="100%" dy="33" text-anchor="middle">
            {allUsd ? usd(allUsd * tick) : ''}
          </text>
        </g>
      ))}
      <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`0,1 ${line} 1,1`} />
        <polyline points={line} />
      </svg>
      <circle cx={at(marked.provider_share)} cy={at(depth(marked.quality))} r="5" />
    </svg>
  );
}
