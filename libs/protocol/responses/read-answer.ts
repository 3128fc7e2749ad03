import { asObject, asObjects, asText, type JsonObject } from '../json/values.ts';
import type { Answer, AnswerReader } from '../reply/answer.ts';
import { freeformArguments, qualifiedName } from './tools.ts';

function readItem(answer: Answer, item: JsonObject): void {
  if (item.type === 'function_call' || item.type === 'custom_tool_call') {
    answer.call(asText(item.call_id), qualifiedName(asText(item.name), item.namespace));
    answer.addArguments(item.type === 'function_call' ? asText(item.arguments) : freeformArguments(asText(item.input)));
  } else if (item.type === 'message') {
    for (const part of asObjects(item.content)) {
      answer.write('text', asText(part.text ?? part.refusal));
      if (part.type === 'refusal') answer.stop = 'refusal';
    }
  }
}

/** Nothing is translated into Responses, so only a whole reply is ever read: to verify it, or to stream it. */
export function responsesAnswerReader(answer: Answer): AnswerReader {
  return {
    event() {},
    whole(reply) {
      for (const item of asObjects(reply.output)) readItem(answer, item);
      const { reason } = asObject(reply.incomplete_details);
      if (reason) answer.stop = reason === 'content_filter' ? 'refusal' : 'length';
    },
  };
}
