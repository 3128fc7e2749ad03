import { hash } from 'node:crypto';
import { type Turn, withoutBillingLine } from './conversation.ts';
import type { ClientRequest } from './types.ts';

const REMINDER_OPEN = '<system-reminder>';
const REMINDER_CLOSE = '</system-reminder>';

/** Claude Code adds notes of its own to the user's messages. */
function withoutReminders(text: string): string {
  let kept = '';
  let from = 0;
  for (let open = text.indexOf(REMINDER_OPEN); open >= 0; open = text.indexOf(REMINDER_OPEN, from)) {
    const close = text.indexOf(REMINDER_CLOSE, open);
    if (close < 0) break;
    kept += text.slice(from, open);
    from = close + REMINDER_CLOSE.length;
  }
  return kept + text.slice(from);
}

function ownWords(turn: Turn): string {
  let words = '';
  for (const part of turn.parts) {
    const text = part.type === 'text' ? withoutReminders(withoutBillingLine(part.text)).trim() : '';
    if (text) words += words ? `\n${text}` : text;
  }
  return words;
}

/** The last user message that has text. A tool's result is not a question. */
export function question(request: ClientRequest): string {
  if (request.derived) return request.derived.question;
  const turn = request.conversation.turns.findLast(({ role, parts }) => role === 'user' && ownWords({ role, parts }));
  return turn ? ownWords(turn) : '';
}

function opening({ conversation: { turns, user, cacheKey } }: ClientRequest): unknown[] {
  const first = turns.find((turn) => turn.role === 'user' && ownWords(turn));
  return [user, cacheKey, first && ownWords(first)];
}

/** Equal for all requests of one conversation: by the name that its caller gave it, or else by how it opens. */
export function conversationKey(request: ClientRequest, name: string | undefined): string {
  if (name === undefined && request.derived) return request.derived.conversationKey;
  const known = name ?? request.json.conversation ?? opening(request);
  return hash('sha256', JSON.stringify(known), 'base64url').slice(0, 16);
}

/**
 * Equal for all requests of one tool loop, and different between turns and conversations. It covers what the user
 * and the model said up to the question. Tool results are left out, since agents trim old ones as they go.
 */
export function turnKey(request: ClientRequest): string {
  if (request.derived) return request.derived.turnKey;
  const { turns, user, cacheKey } = request.conversation;
  const asked = turns.findLastIndex(
    (turn) => turn.role === 'user' && turn.parts.every((part) => part.type !== 'result') && ownWords(turn),
  );
  let said = JSON.stringify([user, cacheKey, request.json.conversation, request.json.previous_response_id]);
  for (const turn of turns.slice(0, asked + 1)) said += `\0${turn.role}\0${ownWords(turn)}`;
  return hash('sha256', said, 'base64url').slice(0, 22);
}
