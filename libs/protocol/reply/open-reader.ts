import { Assembler } from '../chat/assemble.ts';
import { isUsageChunk, wantsUsageChunk } from '../chat/watch.ts';
import { measure } from '../json/body.ts';
import { asObjects, type JsonObject } from '../json/values.ts';
import { DONE_EVENT, dataEvent } from '../sse.ts';
import type { ClientRequest, Failure, HeaderValues, Protocol, ReplyReader, Target } from '../types.ts';
import { WIRES } from '../wires.ts';
import { Answer } from './answer.ts';
import { ErrorReader, WholeReader } from './body-readers.ts';
import { badReply } from './failure.ts';
import { type Converter, StreamReader } from './stream-reader.ts';
import { Tally } from './tally.ts';
import { BROKEN_SCHEMA, isVerifiable, verify } from './verify.ts';

/** What was sent, as far as reading the reply depends on it. */
export interface Sent {
  request: ClientRequest;
  target: Target;
  protocol: Protocol;
  stream: boolean;
  /** The gateway asked llama-server for an event after each batch of the prompt. */
  progress: boolean;
}

interface Translator extends Converter {
  whole(reply: JsonObject, text: string): string | Failure;
}

const TOO_COMPLEX = badReply('unfit', 'upstream_bad_reply', "The upstream's answer is nested too deeply to translate.");

function mustVerify({ request, target }: Sent): boolean {
  return target.verify === true && !request.facts.stream && isVerifiable(request.conversation);
}

function translator(sent: Sent, tally: Tally): Translator | undefined {
  const { request, target } = sent;
  const { conversation, facts } = request;
  const writer = WIRES[facts.protocol].chat?.answerWriter(request);
  const answer = new Answer(target.model, conversation.tools, facts.stream ? writer : undefined);
  const reader = WIRES[sent.protocol].chat?.answerReader(answer);
  if (!writer || !reader) return undefined;

  const end = (): string | Failure => {
    reader.end?.();
    answer.end();
    if (answer.stop === 'invalid') return BROKEN_SCHEMA;
    const failure = writer.refuses?.(answer) ?? (mustVerify(sent) ? verify(conversation, answer) : undefined);
    if (failure) return failure;
    const ending = { usage: tally.usage(), reasoningTokens: tally.reasoningTokens };
    return facts.stream ? answer.takeEvents() + writer.finish(answer, ending) : writer.whole(answer, ending);
  };
  return {
    contentType: facts.stream ? 'text/event-stream' : 'application/json',
    event(event) {
      reader.event(event);
      return answer.takeEvents();
    },
    whole(reply, text) {
      if (measure(text) === undefined) return TOO_COMPLEX;
      reader.whole(reply, text);
      return end();
    },
    end,
  };
}

/** Checks a reply that goes to the client as it is. */
function verifyRelayed(sent: Sent, reply: JsonObject, text: string): Failure | undefined {
  if (!mustVerify(sent) || measure(text) === undefined) return undefined;
  const { conversation } = sent.request;
  const replies =
    sent.protocol === 'chat' ? asObjects(reply.choices).map((choice) => ({ choices: [choice] })) : [reply];
  for (const single of replies) {
    const answer = new Answer('', conversation.tools);
    const reader = WIRES[sent.protocol].chat?.answerReader(answer);
    reader?.whole(single, text);
    reader?.end?.();
    answer.end();
    const failure = verify(conversation, answer);
    if (failure) return failure;
  }
  return undefined;
}

function assembler(sent: Sent): Converter {
  const chunks = new Assembler();
  return {
    contentType: 'application/json',
    event(event) {
      chunks.add(event);
      return '';
    },
    end() {
      const reply = chunks.reply(sent.protocol === 'chat' ? 'chat' : 'completions');
      const text = JSON.stringify(reply);
      return verifyRelayed(sent, reply, text) ?? text;
    },
  };
}

/** Some servers ignore `stream`, one way or the other. */
function isStream({ request, protocol, stream }: Sent, contentType: string): boolean {
  if (stream) return !/^application\/json/i.test(contentType);
  return protocol === 'chat' && request.facts.choices === 1 && /^text\/event-stream/i.test(contentType);
}

export function openReader(sent: Sent, status: number, headers: HeaderValues): ReplyReader {
  const { request } = sent;
  const { facts } = request;
  const sides = { client: facts.protocol, upstream: sent.protocol };
  if (status >= 300) return new ErrorReader(sides, status, headers);

  const tally = new Tally(facts);
  const base = { sides, tally, watcher: WIRES[sent.protocol].watcher, skipsProgress: sent.progress };
  const translated = sides.client !== sides.upstream;
  const contentType = String(headers['content-type'] ?? '');
  if (isStream(sent, contentType)) {
    if (translated) return new StreamReader({ converter: translator(sent, tally), ...base });
    if (!facts.stream) return new StreamReader({ converter: assembler(sent), ...base });
    const hides = WIRES[sent.protocol].watcher === WIRES.chat.watcher && !wantsUsageChunk(request);
    return new StreamReader({ hide: hides ? isUsageChunk : undefined, ...base });
  }
  if (facts.stream && facts.protocol === 'completions') {
    // A whole completion has the shape of a chunk.
    const convert = (reply: JsonObject): string => dataEvent(reply) + DONE_EVENT;
    return new WholeReader({ contentType: 'text/event-stream', convert, ...base });
  }
  const converter = translated || facts.stream ? translator(sent, tally) : undefined;
  return new WholeReader({
    contentType: converter?.contentType ?? (contentType || 'application/json'),
    convert: converter?.whole ?? ((reply, text) => verifyRelayed(sent, reply, text)),
    ...base,
  });
}
