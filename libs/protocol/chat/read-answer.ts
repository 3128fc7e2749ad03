import { asObject, asObjects, asText, isObject, type JsonObject, tryParse } from '../json/values.ts';
import type { Answer, AnswerReader, Stop } from '../reply/answer.ts';
import { contentText, reasoningText } from './watch.ts';

const STOPS = new Map<unknown, Stop>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['content_filter', 'refusal'],
]);

interface PendingCall {
  id: string;
  name: string;
  arguments: string;
}

/** Some servers number every call 0. A new id tells them apart, or else new arguments after whole ones. */
function beginsAnother(earlier: PendingCall, id: string, text: string): boolean {
  if (id && earlier.id) return id !== earlier.id;
  return text.startsWith('{') && isObject(tryParse(earlier.arguments));
}

/**
 * Chat Completions may interleave the fragments of several calls, and text too, while an answer's blocks come one by
 * one. So one call is live at a time, and the rest waits until that call's arguments are whole.
 */
export class ChatAnswerReader implements AnswerReader {
  readonly #answer: Answer;
  readonly #byIndex = new Map<unknown, PendingCall>();
  readonly #waiting: PendingCall[] = [];
  readonly #late = { reasoning: '', text: '' };
  #live: PendingCall | undefined;

  constructor(answer: Answer) {
    this.#answer = answer;
  }

  event(chunk: JsonObject): void {
    const answer = this.#answer;
    const choice = asObjects(chunk.choices)[0] ?? {};
    const message = asObject(choice.delta ?? choice.message);
    answer.model = asText(chunk.model) || answer.model;
    this.#write('reasoning', reasoningText(message));
    this.#write('text', contentText(message.content) + asText(message.refusal));
    for (const [position, call] of asObjects(message.tool_calls).entries()) {
      this.#fragment(choice.delta ? (call.index ?? position) : position, call);
    }
    answer.stop = STOPS.get(choice.finish_reason) ?? (message.refusal ? 'refusal' : answer.stop);
  }

  whole(reply: JsonObject): void {
    this.event(reply);
  }

  end(): void {
    while (this.#waiting.length > 0) this.#advance();
    this.#answer.write('reasoning', this.#late.reasoning);
    if (this.#late.text.trim()) this.#answer.write('text', this.#late.text);
  }

  #write(type: 'text' | 'reasoning', text: string): void {
    if (this.#live) this.#late[type] += text;
    else this.#answer.write(type, text);
  }

  #fragment(index: unknown, fragment: JsonObject): void {
    const id = asText(fragment.id);
    const called = asObject(fragment.function);
    const name = asText(called.name);
    const text = isObject(called.arguments) ? JSON.stringify(called.arguments) : asText(called.arguments);
    let call = this.#byIndex.get(index);
    if (!call || (name && beginsAnother(call, id, text))) {
      call = { id, name: '', arguments: '' };
      this.#byIndex.set(index, call);
      this.#waiting.push(call);
    }
    const newlyNamed = name !== '' && call.name === '';
    call.id ||= id;
    call.name ||= name;
    call.arguments += text;
    if (call === this.#live) this.#answer.addArguments(text);
    else if (newlyNamed && this.#waiting[0] === call && this.#liveIsWhole()) this.#advance();
  }

  #liveIsWhole(): boolean {
    return !this.#live || isObject(tryParse(this.#live.arguments));
  }

  #advance(): void {
    const call = this.#waiting.shift() as PendingCall;
    this.#live = call;
    this.#answer.call(call.id, call.name);
    this.#answer.addArguments(call.arguments);
  }
}
