import type { Decision } from '../../../../libs/records/decision-log.ts';
import { NONE, usd } from '../lib/format.ts';

export function costOf({ cost_usd, estimated, unpriced }: Decision): string {
  if (unpriced) return 'no price';
  return cost_usd ? `${estimated ? '≈ ' : ''}${usd(cost_usd)}` : NONE;
}

export const labelsOf = ({ task, difficulty }: Pick<Decision, 'task' | 'difficulty'>): string | undefined =>
  task && `${task} · ${difficulty}`;
