import { InvalidArgumentError } from 'commander';
import { amount } from './options.ts';

/** The files write "no limit" as 0. Someone who types 0 may well mean the opposite. */
export function budgetLimit(text: string): number {
  if (text === 'none') return 0;
  const usd = amount(text);
  if (usd === 0) throw new InvalidArgumentError('Write none for no limit. To stop all spending, use turnout pause.');
  return usd;
}
