import type { VNode } from 'preact';
import { Bar } from './bar.tsx';

const NEARLY_SPENT = 0.8;

export function BudgetBar({ spent, budget }: { spent: number; budget?: number }): VNode | null {
  if (!budget) return null;
  const share = spent / budget;
  return <Bar parts={{ [share >= 1 ? 'bad' : share >= NEARLY_SPENT ? 'warn' : 'paid']: share }} />;
}
