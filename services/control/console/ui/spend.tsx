import type { VNode } from 'preact';
import { usd } from '../lib/format.ts';
import { BudgetBar } from './budget-bar.tsx';

export function Spend({ spent, budget }: { spent: number; budget?: number }): VNode {
  return (
    <span class="gauge">
      <span>
        {usd(spent)} {budget && <span class="muted">of {usd(budget)}</span>}
      </span>
      <BudgetBar spent={spent} budget={budget} />
    </span>
  );
}
