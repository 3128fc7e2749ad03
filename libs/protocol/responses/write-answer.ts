import { promptTotal } from '../../pricing/cost.ts';
import { newId, unixSeconds } from '../ids.ts';
import type { JsonObject } from '../json/values.ts';
import type { Answer, AnswerWriter, Block, CallBlock, Ending } from '../reply/answer.ts';
import { typedEvent } from '../sse.ts';
import type { ClientRequest } from '../types.ts';
import { encryptedContent } from './reasoning.ts';
import { freeformInput } from './tools.ts';

type Status = 'in_progress' | 'completed' | 'incomplete';

function isFreeform(block: Block): boolean {
  return block.type === 'call' && block.tool?.origin?.freeform === true;
}

function idPrefix(block: Block): string {
  if (block.type === 'call') return isFreeform(block) ? 'ctc_' : 'fc_';
  return block.type === 'text' ? 'msg_' : 'rs_';
}

function textPart(text: string): JsonObject {
  return { type: 'output_text', text, annotations: [], logprobs: [] };
}

function summaryPart(text: string): JsonObject {
  return { type: 'summary_text', text };
}

function callItem(block: CallBlock): JsonObject {
  const origin = block.tool?.origin;
  const called = { call_id: block.id, name: origin?.name ?? block.name, namespace: origin?.namespace };
  return isFreeform(block)
    ? { type: 'custom_tool_call', ...called, input: freeformInput(block.text) }
    : { type: 'function_call', ...called, arguments: block.text };
}

function outputItem(block: Block, id: string, status: Status): JsonObject {
  if (block.type === 'call') return { id, ...callItem(block), status };
  if (block.type === 'text') {
    return { id, type: 'message', role: 'assistant', status, content: block.text ? [textPart(block.text)] : [] };
  }
  const summary = block.text ? [summaryPart(block.text)] : [];
  return { id, type: 'reasoning', summary, encrypted_content: encryptedContent(block) };
}

function usageFields({ usage, reasoningTokens }: Ending): JsonObject {
  return {
    input_tokens: promptTotal(usage),
    input_tokens_details: {
      cached_tokens: usage.cacheRead,
      cache_write_tokens: usage.cacheWrite + usage.cacheWriteLong,
    },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: reasoningTokens },
    total_tokens: promptTotal(usage) + usage.output,
  };
}

/** The request's settings, which a response repeats. */
function echoed({ json }: ClientRequest): JsonObject {
  return {
    instructions: json.instructions ?? null,
    max_output_tokens: json.max_output_tokens ?? null,
    metadata: json.metadata ?? {},
    parallel_tool_calls: json.parallel_tool_calls ?? true,
    temperature: json.temperature ?? null,
    text: json.text ?? { format: { type: 'text' } },
    tool_choice: json.tool_choice ?? 'auto',
    tools: json.tools ?? [],
    top_p: json.top_p ?? null,
    store: false,
  };
}

export class ResponsesAnswerWriter implements AnswerWriter {
  readonly #head = { id: newId('resp_'), object: 'response', created_at: unixSeconds() };
  readonly #request: ClientRequest;
  readonly #itemIds: string[] = [];
  #sequence = 0;

  constructor(request: ClientRequest) {
    this.#request = request;
  }

  start(answer: Answer): string {
    const response = this.#response(answer, 'in_progress');
    return this.#event('created', { response }) + this.#event('in_progress', { response });
  }

  open(block: Block, index: number): string {
    const item = outputItem(block, this.#itemId(block, index), 'in_progress');
    return this.#event('output_item.added', { output_index: index, item });
  }

  delta(block: Block, index: number, delta: string): string {
    const emit = this.#emitter(block, index);
    const first = block.text.length === delta.length;
    if (block.type === 'text') {
      const added = first ? emit('content_part.added', { part: textPart('') }) : '';
      return added + emit('output_text.delta', { delta, logprobs: [] });
    }
    if (block.type === 'reasoning') {
      const added = first ? emit('reasoning_summary_part.added', { part: summaryPart('') }) : '';
      return added + emit('reasoning_summary_text.delta', { delta });
    }
    // A freeform input is known only once the JSON around it is whole.
    return isFreeform(block) ? '' : emit('function_call_arguments.delta', { delta });
  }

  close(block: Block, index: number, cutShort: boolean): string {
    const item = outputItem(block, this.#itemId(block, index), cutShort ? 'incomplete' : 'completed');
    return this.#closeBody(block, index, item) + this.#event('output_item.done', { output_index: index, item });
  }

  finish(answer: Answer, ending: Ending): string {
    const response = this.#finished(answer, ending);
    return this.#event(response.status as Status, { response });
  }

  whole(answer: Answer, ending: Ending): string {
    return JSON.stringify(this.#finished(answer, ending));
  }

  #closeBody(block: Block, index: number, { input, name }: JsonObject): string {
    const emit = this.#emitter(block, index);
    const { text } = block;
    if (block.type === 'text') {
      return emit('output_text.done', { text, logprobs: [] }) + emit('content_part.done', { part: textPart(text) });
    }
    if (block.type === 'reasoning') {
      if (!text) return '';
      return (
        emit('reasoning_summary_text.done', { text }) + emit('reasoning_summary_part.done', { part: summaryPart(text) })
      );
    }
    if (!isFreeform(block)) return emit('function_call_arguments.done', { name, arguments: text });
    return emit('custom_tool_call_input.delta', { delta: input }) + emit('custom_tool_call_input.done', { input });
  }

  #finished(answer: Answer, ending: Ending): JsonObject {
    const { blocks, stop } = answer;
    const whole = stop === 'end' || stop === 'calls';
    const output = blocks.map((block, index) => {
      const cutShort = stop === 'length' && index === blocks.length - 1;
      return outputItem(block, this.#itemId(block, index), cutShort ? 'incomplete' : 'completed');
    });
    return {
      ...this.#response(answer, whole ? 'completed' : 'incomplete'),
      incomplete_details: whole ? null : { reason: stop === 'length' ? 'max_output_tokens' : 'content_filter' },
      output,
      usage: usageFields(ending),
    };
  }

  #response({ model }: Answer, status: Status): JsonObject {
    return {
      ...this.#head,
      status,
      model,
      error: null,
      incomplete_details: null,
      output: [],
      ...echoed(this.#request),
    };
  }

  #itemId(block: Block, index: number): string {
    this.#itemIds[index] ??= newId(idPrefix(block));
    return this.#itemIds[index];
  }

  /** Writes events that belong to one item. */
  #emitter(block: Block, index: number): (type: string, fields: JsonObject) => string {
    const place = {
      item_id: this.#itemId(block, index),
      output_index: index,
      content_index: block.type === 'text' ? 0 : undefined,
      summary_index: block.type === 'reasoning' ? 0 : undefined,
    };
    return (type, fields) => this.#event(type, Object.assign({}, place, fields));
  }

  #event(type: string, fields: JsonObject): string {
    return typedEvent(`response.${type}`, { sequence_number: this.#sequence++, ...fields });
  }
}
