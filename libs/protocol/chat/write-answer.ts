import { promptTotal } from '../../pricing/cost.ts';
import { newId, unixSeconds } from '../ids.ts';
import type { JsonObject } from '../json/values.ts';
import { thinkingBlock } from '../messages/write-request.ts';
import type { Answer, AnswerWriter, CallBlock, Ending, Stop } from '../reply/answer.ts';
import { DONE_EVENT, dataEvent } from '../sse.ts';
import type { ClientRequest } from '../types.ts';
import { wantsUsageChunk } from './watch.ts';

const FINISH_REASONS: Record<Stop, string> = {
  end: 'stop',
  length: 'length',
  calls: 'tool_calls',
  refusal: 'content_filter',
  invalid: 'content_filter',
};

function usageFields({ usage, reasoningTokens }: Ending): JsonObject {
  return {
    prompt_tokens: promptTotal(usage),
    completion_tokens: usage.output,
    total_tokens: promptTotal(usage) + usage.output,
    prompt_tokens_details: {
      cached_tokens: usage.cacheRead,
      cache_write_tokens: usage.cacheWrite + usage.cacheWriteLong,
    },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}

function toolCall({ id, name, text }: CallBlock): JsonObject {
  return { id, type: 'function', function: { name, arguments: text } };
}

/** Signed thinking, for the client to send back with the message. */
function thinkingBlocks({ blocks }: Answer): JsonObject[] | undefined {
  const signed = blocks.filter((block) => block.type === 'reasoning' && (block.signature || block.redacted));
  return signed.length > 0 ? signed.map(thinkingBlock) : undefined;
}

export function chatAnswerWriter(request: ClientRequest): AnswerWriter {
  const head = { id: newId('chatcmpl-'), object: 'chat.completion.chunk', created: unixSeconds(), model: '' };
  let callIndex = -1;
  /** What every chunk begins with. */
  let opening = '';
  const chunk = (delta: JsonObject, finish?: string): string =>
    `${opening}${JSON.stringify(delta)},"finish_reason":${finish ? `"${finish}"` : 'null'}}]}\n\n`;

  return {
    start(answer) {
      head.model = answer.model;
      opening = `data: ${JSON.stringify(head).slice(0, -1)},"choices":[{"index":0,"delta":`;
      return chunk({ role: 'assistant', content: '' });
    },
    open: (block) => (block.type === 'call' ? chunk({ tool_calls: [{ index: ++callIndex, ...toolCall(block) }] }) : ''),
    delta({ type }, _index, text) {
      if (type === 'call') return chunk({ tool_calls: [{ index: callIndex, function: { arguments: text } }] });
      return chunk(type === 'text' ? { content: text } : { reasoning_content: text });
    },
    close: () => '',
    finish(answer, ending) {
      // The SDK keeps only the last value of a field that it does not know, so the blocks come once, all together.
      const last = chunk({ thinking_blocks: thinkingBlocks(answer) }, FINISH_REASONS[answer.stop]);
      const usage = wantsUsageChunk(request) ? dataEvent({ ...head, choices: [], usage: usageFields(ending) }) : '';
      return last + usage + DONE_EVENT;
    },
    whole(answer, ending) {
      const { calls } = answer;
      const message = {
        role: 'assistant',
        content: answer.joined('text') || (calls.length > 0 ? null : ''),
        refusal: null,
        reasoning_content: answer.joined('reasoning') || undefined,
        thinking_blocks: thinkingBlocks(answer),
        tool_calls: calls.length > 0 ? calls.map(toolCall) : undefined,
      };
      const choices = [{ index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[answer.stop] }];
      const usage = usageFields(ending);
      return JSON.stringify({ ...head, object: 'chat.completion', model: answer.model, choices, usage });
    },
  };
}
