import type { VNode } from 'preact';
import { GOOD_RATE, LEAST_COMPARISONS, POOR_RATE } from '../../../../libs/calibration/thresholds.ts';
import { DIFFICULTIES, TASKS } from '../../../../libs/classify/labels.ts';
import type { CalibrationReport } from '../../routes/calibration.ts';
import { count, NONE, percent } from '../lib/format.ts';
import type { Tone } from '../ui/badge.tsx';
import { Card } from '../ui/card.tsx';

type Cell = CalibrationReport['cells'][number];

function toneOf({ comparisons, local_ok_rate: rate }: Cell): Tone {
  if (comparisons < LEAST_COMPARISONS) return 'plain';
  return rate >= GOOD_RATE ? 'good' : rate < POOR_RATE ? 'bad' : 'warn';
}

function square(cell: Cell | undefined): VNode {
  if (!cell) return <td class="muted">{NONE}</td>;
  return (
    <td class={toneOf(cell)} title={`95% interval: ${cell.interval.map(percent).join(' to ')}`}>
      <b>{percent(cell.local_ok_rate)}</b>
      <small>of {count(cell.comparisons)}</small>
    </td>
  );
}

export function CellGrid({ model, cells }: { model: string; cells: readonly Cell[] }): VNode {
  const own = cells.filter(({ local_model }) => local_model === model);
  return (
    <Card title="Where local is good enough" aside={<code>{model}</code>}>
      <div class="body">
        <table class="grid">
          <thead>
            <tr>
              <td />
              {DIFFICULTIES.map((difficulty) => (
                <th key={difficulty} scope="col">
                  {difficulty}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {TASKS.map((task) => (
              <tr key={task}>
                <th scope="row">{task}</th>
                {DIFFICULTIES.map((level) =>
                  square(own.find((cell) => cell.task === task && cell.difficulty === level)),
                )}
              </tr>
            ))}
          </tbody>
        </table>
        <small>
          The share of answers that were as good as the provider's. A cell is grey until it has {LEAST_COMPARISONS}{' '}
          comparisons.
        </small>
      </div>
    </Card>
  );
}
