import type { Usage } from '../../pricing/types.ts';
import type { Tool } from '../conversation.ts';
import { newId, portable } from '../ids.ts';
import type { JsonObject } from '../json/values.ts';
import { MAX_TOOL_NAME_LENGTH } from '../outgoing.ts';
import type { Failure } from '../types.ts';

// The form in which replies meet. Streamed or not, a reply is read into an `Answer` by the same steps, so the two
// cannot come to differ.

/** `invalid` is an answer that its provider says must be discarded. */
export type Stop = 'end' | 'length' | 'calls' | 'refusal' | 'invalid';

export interface CallBlock {
  type: 'call';
  id: string;
  name: string;
  /** The arguments. */
  text: string;
  /** The client's definition, unless the model made the name up. */
  tool?: Tool;
}

export type Block =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string; signature?: string; redacted?: string }
  | CallBlock;

export interface Ending {
  usage: Usage;
  reasoningTokens: number;
}

/** Writes an answer in a client's protocol, whole or as events. Blocks come one after the other, never interleaved. */
export interface AnswerWriter {
  start(answer: Answer): string;
  open(block: Block, index: number): string;
  delta(block: Block, index: number, text: string): string;
  close(block: Block, index: number, cutShort: boolean): string;
  finish(answer: Answer, ending: Ending): string;
  whole(answer: Answer, ending: Ending): string;
  /** Why this protocol cannot give the answer, if it cannot. */
  refuses?(answer: Answer): Failure | undefined;
}

/** Reads an upstream's reply into an answer. */
export interface AnswerReader {
  event(event: JsonObject): void;
  whole(reply: JsonObject, text: string): void;
  /** Adds whatever had to wait for the end. */
  end?(): void;
}

export class Answer {
  readonly blocks: Block[] = [];
  model: string;
  stop: Stop = 'end';
  readonly #tools: readonly Tool[];
  readonly #stream: AnswerWriter | undefined;
  #open: Block | undefined;
  #begun = false;
  #events = '';

  constructor(model: string, tools: readonly Tool[], stream?: AnswerWriter) {
    this.model = model;
    this.#tools = tools;
    this.#stream = stream;
  }

  get calls(): CallBlock[] {
    return this.blocks.filter((block) => block.type === 'call');
  }

  /** The text or the reasoning of all blocks. */
  joined(type: 'text' | 'reasoning'): string {
    return this.blocks.reduce((all, block) => (block.type === type ? all + block.text : all), '');
  }

  write(type: 'text' | 'reasoning', text: string): void {
    if (text === '') return;
    if (this.#open?.type !== type) this.#begin({ type, text: '' });
    this.#append(text);
  }

  /** Ends a block of reasoning with its signature. A provider may withhold the text. */
  sign(signature: string): void {
    if (signature === '') return;
    if (this.#open?.type !== 'reasoning') this.#begin({ type: 'reasoning', text: '' });
    if (this.#open?.type === 'reasoning') this.#open.signature = signature;
    this.#close();
  }

  redacted(data: string): void {
    this.#begin({ type: 'reasoning', text: '', redacted: data });
    this.#close();
  }

  call(id: string, calledName: string): void {
    const tool = this.#tools.find(({ name }) => [name, portable(name, MAX_TOOL_NAME_LENGTH)].includes(calledName));
    this.#begin({ type: 'call', id: id || newId('call_'), name: tool?.name ?? calledName, text: '', tool });
  }

  addArguments(text: string): void {
    if (text !== '' && this.#open?.type === 'call') this.#append(text);
  }

  /** Closes the last block. Local servers say `stop` after calls, and some say `tool_calls` without any. */
  end(): void {
    if (this.stop === 'end' || this.stop === 'calls') this.stop = this.calls.length > 0 ? 'calls' : 'end';
    this.#start();
    this.#close(this.stop === 'length');
  }

  /** The events written since the last time. */
  takeEvents(): string {
    const events = this.#events;
    this.#events = '';
    return events;
  }

  #start(): void {
    if (!this.#begun) this.#events += this.#stream?.start(this) ?? '';
    this.#begun = true;
  }

  #begin(block: Block): void {
    this.#start();
    this.#close();
    this.#open = block;
    this.blocks.push(block);
    this.#events += this.#stream?.open(block, this.blocks.length - 1) ?? '';
  }

  #append(text: string): void {
    const block = this.#open as Block;
    block.text += text;
    this.#events += this.#stream?.delta(block, this.blocks.length - 1, text) ?? '';
  }

  #close(cutShort = false): void {
    const block = this.#open;
    if (!block) return;
    if (block.type === 'call' && block.text.trim() === '') this.#append('{}');
    this.#events += this.#stream?.close(block, this.blocks.length - 1, cutShort) ?? '';
    this.#open = undefined;
  }
}
