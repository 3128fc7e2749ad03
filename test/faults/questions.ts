import type { Call } from '../upstreams/core/call.ts';
import type { Script } from '../upstreams/core/script.ts';

export const ANSWER_TOKENS = 20;
/** So dear that a call costs nearly its whole hold, and one call too many breaks a budget. */
export const DOLLARS_PER_MILLION_OUTPUT = 1000;
export const CALL_DOLLARS = (ANSWER_TOKENS * DOLLARS_PER_MILLION_OUTPUT) / 1e6;
export const PASSWORD = ['vK8', 'q2Lr9', 'xWz41'].join('');
/** Every prompt has this word, and no log, metric or record may. */
export const PROMPT_WORD = 'marmalade';

/** A request that can be told from every other, at the upstream and in its answer. */
export interface Question {
  client: string;
  number: number;
  secret?: boolean;
}

export const labelOf = ({ client, number }: Question): string => `<${client} ${number}>`;

export function promptOf(question: Question): string {
  return `${labelOf(question)} Is ${PROMPT_WORD} "süß"?${question.secret ? ` DB_PASSWORD=${PASSWORD}` : ''}`;
}

export function bodyOf(question: Question, model: string, stream = false) {
  return { model, stream, max_tokens: ANSWER_TOKENS, messages: [{ role: 'user', content: promptOf(question) }] };
}

export const answerTo = (label: string): string => `To ${label}:`.padEnd(ANSWER_TOKENS * 4, ' yes');

export const promptIn = (call: Call): string => call.json.messages[0].content;

export const labelIn = (call: Call): string => /<.*?>/.exec(promptIn(call))![0];

/** A sound upstream, which takes a fifth of a second. */
export const answering = (call: Call): Script => ({ text: answerTo(labelIn(call)), tokenMs: 10 });
