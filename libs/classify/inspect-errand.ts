import type { Errand } from '../fleet/errands.ts';
import type { ClassifierStatus } from './classifier.ts';
import type { Classification } from './labels.ts';

/** Asks a classifier for a text's labels, with their reasons. */
export const inspectErrand: Errand<string, { index: ClassifierStatus; classification: Classification }> = {
  name: 'inspect',
};
