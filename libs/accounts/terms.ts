import type { Decision } from '../records/decision-log.ts';

const FIELDS = [
  'id',
  'client',
  'requested',
  'route',
  'status',
  'profile',
  'rule',
  'task',
  'difficulty',
  'batch',
] as const;

export interface DecisionFilter extends Partial<Pick<Decision, (typeof FIELDS)[number]>> {
  tag?: string;
  /** Only those that ended in an error. */
  errors?: boolean;
}

/** What a decision can be found by. It passes a filter if it has all of the filter's terms. */
export function termsOf(decision: Decision): string[] {
  return [
    ...filterTerms(decision),
    ...(decision.tags ?? []).map((tag) => `tag=${tag}`),
    decision.error ? 'errors' : '',
  ];
}

export function filterTerms(filter: DecisionFilter): string[] {
  const terms: string[] = [];
  for (const field of FIELDS) if (filter[field] !== undefined) terms.push(`${field}=${filter[field]}`);
  if (filter.tag !== undefined) terms.push(`tag=${filter.tag}`);
  if (filter.errors) terms.push('errors');
  return terms;
}

/** Texts that a line must hold to pass the filter. Looking for them is far quicker than parsing it. */
export function needlesOf(filter: DecisionFilter): string[] {
  const given = FIELDS.filter((field) => filter[field] !== undefined);
  return [
    ...given.map((field) => `"${field}":${JSON.stringify(filter[field])}`),
    ...(filter.tag === undefined ? [] : [JSON.stringify(filter.tag)]),
    ...(filter.errors ? ['"error":'] : []),
  ];
}
