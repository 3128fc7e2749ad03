import type { Conversation } from '../conversation.ts';
import { isObject, tryParse } from '../json/values.ts';
import type { Failure } from '../types.ts';
import type { Answer, CallBlock } from './answer.ts';
import { badReply } from './failure.ts';
import { fitsSchema } from './schema.ts';

function isForced({ toolChoice, barrier }: Conversation): boolean {
  // Behind a barrier there may be tools whose calls an `Answer` does not show.
  return !barrier && (toolChoice === 'required' || typeof toolChoice === 'object');
}

export function isVerifiable(conversation: Conversation): boolean {
  return conversation.format !== undefined || isForced(conversation) || conversation.tools.some((tool) => tool.strict);
}

export const BROKEN_SCHEMA = badReply('unfit', 'schema_violation', "The model's answer breaks its JSON schema.");

function breaksStrictTool({ tool, text }: CallBlock): boolean {
  if (!tool?.strict || !tool.schema) return false;
  const input = tryParse(text);
  return !isObject(input) || !fitsSchema(tool.schema, input);
}

/** Local servers answer 200 although they ignored a schema or a forced call. */
export function verify(conversation: Conversation, answer: Answer): Failure | undefined {
  const { format, toolChoice: choice } = conversation;
  const { calls, stop } = answer;
  if (stop === 'refusal') return undefined;
  if (isForced(conversation) && !calls.some((call) => typeof choice !== 'object' || call.name === choice.name)) {
    return badReply('unfit', 'tool_choice_ignored', 'The model did not make the tool call that was required.');
  }
  if (stop === 'invalid' || calls.some(breaksStrictTool)) return BROKEN_SCHEMA;
  if (!format || calls.length > 0) return undefined;
  const value = tryParse(answer.joined('text'));
  return value !== undefined && (format === 'json' || fitsSchema(format.schema, value)) ? undefined : BROKEN_SCHEMA;
}
