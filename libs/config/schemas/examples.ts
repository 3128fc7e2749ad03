import { z } from 'zod';
import { DIFFICULTIES, TASKS } from '../../classify/labels.ts';
import { textOfAtMost } from './fields.ts';

export const MAX_EXAMPLES = 5000;

/** One line of examples.jsonl. */
export const exampleSchema = z.strictObject({
  text: textOfAtMost(4000).regex(/\S/, 'write some text here').describe('A request as a user would write it.'),
  task: z.enum(TASKS).describe('The kind of work that it asks for.'),
  difficulty: z.enum(DIFFICULTIES).describe('How hard it is.'),
});
