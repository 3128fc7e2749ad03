import { newId } from '../ids.ts';
import { writeJson } from '../json/source.ts';
import type { JsonObject } from '../json/values.ts';
import type { Answer, AnswerWriter, Block, Ending, Stop } from '../reply/answer.ts';
import { badReply } from '../reply/failure.ts';
import { typedEvent } from '../sse.ts';
import { rawInput, thinkingBlock } from './write-request.ts';

const STOP_REASONS: Record<Stop, string> = {
  end: 'end_turn',
  length: 'max_tokens',
  calls: 'tool_use',
  refusal: 'refusal',
  invalid: 'schema_enforcement_failed',
};

function contentBlock(block: Block): JsonObject {
  if (block.type === 'text') return { type: 'text', text: block.text };
  return block.type === 'reasoning'
    ? thinkingBlock(block)
    : { type: 'tool_use', id: block.id, name: block.name, input: {} };
}

function wholeBlock(block: Block): JsonObject {
  return { ...contentBlock(block), input: block.type === 'call' ? (rawInput(block.text) ?? {}) : undefined };
}

function blockDelta({ type }: Block, text: string): JsonObject {
  if (type === 'text') return { type: 'text_delta', text };
  return type === 'call'
    ? { type: 'input_json_delta', partial_json: text }
    : { type: 'thinking_delta', thinking: text };
}

function usageFields({ usage, reasoningTokens }: Ending): JsonObject {
  return {
    input_tokens: usage.input,
    cache_creation_input_tokens: usage.cacheWrite + usage.cacheWriteLong,
    cache_read_input_tokens: usage.cacheRead,
    output_tokens: usage.output,
    output_tokens_details: reasoningTokens > 0 ? { thinking_tokens: reasoningTokens } : undefined,
  };
}

function head({ model }: Answer): JsonObject {
  return { id: newId('msg_'), type: 'message', role: 'assistant', model };
}

function stopFields({ stop }: Answer): JsonObject {
  return { stop_reason: STOP_REASONS[stop], stop_sequence: null, stop_details: null };
}

export const messagesAnswerWriter: AnswerWriter = {
  start(answer) {
    // Other protocols count the prompt only at the end, and `message_delta` then overwrites these.
    const usage = { input_tokens: 0, output_tokens: 0 };
    const message = { ...head(answer), content: [], stop_reason: null, stop_sequence: null, usage };
    return typedEvent('message_start', { message });
  },
  open: (block, index) => typedEvent('content_block_start', { index, content_block: contentBlock(block) }),
  delta: (block, index, text) => typedEvent('content_block_delta', { index, delta: blockDelta(block, text) }),
  close(block, index) {
    const signature = block.type === 'reasoning' && block.signature;
    const signed =
      signature && typedEvent('content_block_delta', { index, delta: { type: 'signature_delta', signature } });
    return (signed || '') + typedEvent('content_block_stop', { index });
  },
  finish: (answer, ending) =>
    typedEvent('message_delta', { delta: stopFields(answer), usage: usageFields(ending) }) + typedEvent('message_stop'),
  whole: (answer, ending) =>
    writeJson({
      ...head(answer),
      content: answer.blocks.map(wholeBlock),
      ...stopFields(answer),
      usage: usageFields(ending),
    }),
  refuses(answer) {
    // `input` must be an object, and a stand-in would have the client run a call that the model did not make.
    if (answer.stop !== 'calls' || answer.calls.every((call) => rawInput(call.text))) return undefined;
    return badReply('unfit', 'invalid_model_output', "The model's tool arguments are not a JSON object.");
  },
};
