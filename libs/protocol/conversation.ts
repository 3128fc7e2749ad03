import { safeName } from './fields.ts';
import { isSet, type JsonObject } from './json/values.ts';

// The form in which the protocols meet. Objects in it (schemas, arguments, cache markers) are the request's own, so
// that they can be written out again exactly as the client wrote them.

export interface Cacheable {
  /** Anthropic's `cache_control`. */
  cache?: JsonObject;
}

export interface Text extends Cacheable {
  type: 'text';
  text: string;
}

export interface Media extends Cacheable {
  type: 'image' | 'file';
  source: { mediaType: string; base64: string } | { url: string };
  detail?: string;
  filename?: string;
}

export interface Reasoning {
  type: 'reasoning';
  text: string;
  /** Anthropic's proof that it wrote the text. */
  signature?: string;
  /** Thinking that Anthropic gave only in encrypted form. */
  redacted?: string;
}

export interface Call extends Cacheable {
  type: 'call';
  id: string;
  name: string;
  input: string | JsonObject;
}

export interface Result extends Cacheable {
  type: 'result';
  id: string;
  content: Content[];
}

/** Something that only the client's own protocol can say. */
export interface Foreign {
  type: 'foreign';
  value: JsonObject;
}

export type Content = Text | Media | Foreign;
export type Part = Content | Reasoning | Call | Result;

/** Tool results are parts of a user turn. */
export interface Turn {
  role: 'system' | 'user' | 'assistant';
  parts: Part[];
}

export interface Tool extends Cacheable {
  name: string;
  description?: string;
  schema?: JsonObject;
  strict?: boolean;
  /** How a Responses client knows the tool, where that is not a plain function of this name. */
  origin?: { name: string; namespace?: string; freeform: boolean };
}

export type ToolChoice = 'auto' | 'none' | 'required' | { name: string };

export interface OutputSchema {
  schema: JsonObject;
  name?: string;
  description?: string;
  strict?: boolean;
}

export interface Conversation extends Cacheable {
  turns: Turn[];
  tools: Tool[];
  toolChoice?: ToolChoice;
  parallelCalls?: boolean;
  /** `json` is any JSON object. */
  format?: OutputSchema | 'json';
  /** The answer must continue the last turn, which is the assistant's. */
  prefill?: boolean;
  maxOutputTokens?: number;
  choices: number;
  stop?: string[];
  temperature?: number;
  topP?: number;
  topK?: number;
  effort?: string;
  user?: string;
  cacheKey?: string;
  /** The input includes something that the body only names, such as stored state. */
  pointsElsewhere: boolean;
  /** The earlier answers, and items of them, that the request names instead of holding them. */
  storedIds?: string[];
  /** Fields that this form has no place for, and that the answer's meaning does not depend on. */
  dropped: Set<string>;
  /** The first thing that this form has no place for, and that the answer's meaning does depend on. */
  barrier?: string;
}

export function emptyConversation(): Conversation {
  return { turns: [], tools: [], choices: 1, pointsElsewhere: false, dropped: new Set() };
}

/** Notes every field of `json` that is set and not among those `carried`. */
export function dropOthers(into: Conversation, json: JsonObject, carried: ReadonlySet<string>, prefix = ''): void {
  for (const key in json) {
    if (!carried.has(key) && isSet(json[key])) into.dropped.add(prefix + safeName(key));
  }
}

/** Keeps what cannot be translated. Its size in tokens is unknown, since it may name a file or a stored item. */
export function foreign(into: Conversation, value: JsonObject): Foreign {
  into.barrier ??= `content of type ${safeName(value.type)}`;
  into.pointsElsewhere = true;
  return { type: 'foreign', value };
}

/** Notes an earlier answer, or an item of one, that only the provider which stored it can look up. */
export function storedAnswer(into: Conversation, id: string): void {
  into.storedIds ??= [];
  into.storedIds.push(id);
}

/** A tool that the provider would run. One that is merely offered can be left out. */
export function hostedTool(into: Conversation, type: unknown): void {
  into.dropped.add(`tools.${safeName(type).replace(/_\d{8}$/, '')}`);
}

/** Sets the tool choice. One that forces a tool which a translation would leave out is a barrier. */
export function chooseTool(into: Conversation, choice: ToolChoice | undefined): void {
  into.toolChoice = choice;
  const forced =
    typeof choice === 'object' ? into.tools.some(({ name }) => name === choice.name) : into.tools.length > 0;
  if (!choice || (!forced && choice !== 'auto' && choice !== 'none')) {
    into.barrier ??= "a `tool_choice` that is not one of the request's own functions";
  }
}

/** The turns with neighbours of one role joined. */
export function joinTurns(turns: readonly Turn[]): Turn[] {
  const joined: Turn[] = [];
  for (const { role, parts } of turns) {
    if (parts.length === 0) continue;
    if (joined.at(-1)?.role !== role) joined.push({ role, parts: [] });
    for (const part of parts) joined.at(-1)?.parts.push(part);
  }
  return joined;
}

export function mediaSource(url: string): Media['source'] {
  const header = /^data:([^;,]{1,100})(?:;[^;,]{1,100}){0,4};base64,/.exec(url);
  return header ? { mediaType: header[1] as string, base64: url.slice(header[0].length) } : { url };
}

export function mediaUrl({ source }: Media): string {
  return 'url' in source ? source.url : `data:${source.mediaType};base64,${source.base64}`;
}

export function inputText(call: Call): string {
  return typeof call.input === 'string' ? call.input : JSON.stringify(call.input);
}

/** Claude Code opens its system prompt with a line that changes with each call. Only Anthropic has a use for it. */
export function withoutBillingLine(text: string): string {
  return text.startsWith('x-anthropic-billing-header:') ? text.replace(/^.*\r?\n*/, '') : text;
}
