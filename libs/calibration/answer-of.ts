import { asObject, tryParse } from '../protocol/json/values.ts';
import { Answer } from '../protocol/reply/answer.ts';
import { Framer, frameData } from '../protocol/reply/frames.ts';
import { verify } from '../protocol/reply/verify.ts';
import type { ClientRequest } from '../protocol/types.ts';
import { WIRES } from '../protocol/wires.ts';

export interface Said {
  /** Without the reasoning. */
  text: string;
  /** It breaks the request's JSON schema. */
  broken: boolean;
  /** It ran into the output allowance. */
  cut: boolean;
}

/** Reads the bytes that a client got. */
export function answerOf({ facts, conversation }: ClientRequest, bytes: Buffer): Said {
  const answer = new Answer('', []);
  const reader = WIRES[facts.protocol].chat?.answerReader(answer);
  const texts = facts.stream ? new Framer().push(bytes).map(frameData) : [bytes.toString()];
  for (const text of texts) {
    const data = asObject(tryParse(text));
    if (!facts.stream) reader?.whole(data, text);
    // A stream of the Responses API ends with the whole answer.
    else if (/^response\.(completed|incomplete)$/.test(String(data.type))) reader?.whole(asObject(data.response), text);
    else reader?.event(data);
  }
  reader?.end?.();
  answer.end();
  return {
    text: answer.joined('text'),
    broken: verify(conversation, answer) !== undefined,
    cut: answer.stop === 'length',
  };
}
