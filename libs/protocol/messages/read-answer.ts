import { JsonSource } from '../json/source.ts';
import { asObject, asObjects, asText, type JsonObject } from '../json/values.ts';
import type { Answer, AnswerReader, Stop } from '../reply/answer.ts';

const STOPS = new Map<unknown, Stop>([
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['refusal', 'refusal'],
  ['schema_enforcement_failed', 'invalid'],
]);

export function messagesAnswerReader(answer: Answer): AnswerReader {
  /** A tool that Anthropic runs itself streams its input too, and that is not a call for the client. */
  let inCall = false;

  function block(content: JsonObject): void {
    inCall = content.type === 'tool_use';
    if (inCall) answer.call(asText(content.id), asText(content.name));
    else if (content.type === 'redacted_thinking') answer.redacted(asText(content.data));
    else delta(content);
  }

  function delta(piece: JsonObject): void {
    answer.write('text', asText(piece.text));
    answer.write('reasoning', asText(piece.thinking));
    answer.sign(asText(piece.signature));
    if (inCall) answer.addArguments(asText(piece.partial_json));
  }

  function head(message: JsonObject): void {
    answer.model = asText(message.model) || answer.model;
    answer.stop = STOPS.get(message.stop_reason) ?? answer.stop;
  }

  return {
    event(event) {
      if (event.type === 'content_block_delta') delta(asObject(event.delta));
      else if (event.type === 'content_block_start') block(asObject(event.content_block));
      else if (event.type === 'message_start') head(asObject(event.message));
      else if (event.type === 'message_delta') head(asObject(event.delta));
    },
    whole(reply, text) {
      head(reply);
      let source: JsonSource | undefined;
      for (const content of asObjects(reply.content)) {
        block(content);
        if (!inCall) continue;
        source ??= new JsonSource(Buffer.from(text), reply);
        answer.addArguments(source.write(content.input ?? {}));
      }
    },
  };
}
