import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CalibrationReport } from '../../routes/calibration.ts';
import { percent, plural, usd } from '../lib/format.ts';
import { link } from '../lib/place.ts';
import { Card } from '../ui/card.tsx';
import { Curve } from './curve.tsx';

const USUAL_QUALITY = 0.95;

export function DialCard({ dial }: { dial: CalibrationReport['dials'][number] }): VNode | null {
  const { profile, curve, quality, outcomes } = dial;
  const [picked, setPicked] = useState<number>();
  const step = picked ?? curve.findIndex((point) => point.quality >= (quality ?? USUAL_QUALITY));
  const point = curve[step] ?? curve.at(-1);
  if (!point) return null;
  const cost = point.monthly_usd === undefined ? '' : `, for about ${usd(point.monthly_usd)} a month`;
  const reading = `Sending ${percent(point.provider_share)} to a provider keeps ${percent(point.quality)} of its quality${cost}.`;
  return (
    <Card title="Cost and quality" aside={<code>{profile}</code>}>
      <div class="body">
        <small>Quality kept, by the share of requests that go to a provider and its monthly cost</small>
        <div class="chart">
          <Curve points={curve} marked={point} />
          <input
            type="range"
            aria-label="Share of requests that go to a provider"
            aria-valuetext={reading}
            max={curve.length - 1}
            value={curve.indexOf(point)}
            onInput={({ currentTarget }) => setPicked(currentTarget.valueAsNumber)}
          />
        </div>
        <b>{reading}</b>
        <small>
          From {plural(outcomes, 'outcome')}. The profile's quality dial is {quality ? `at ${percent(quality)}` : 'off'}
          . <a href={link('profiles', { name: profile })}>Set it</a>
        </small>
      </div>
    </Card>
  );
}
