import type { Answer } from '../core/answer.ts';
import { type Frame, type Rendering, sse } from '../core/deliver.ts';
import { signThinking } from './messages-request.ts';

const STOP_REASONS = { stop: 'end_turn', length: 'max_tokens', tools: 'tool_use', filter: 'refusal' };

/** A content block when it starts, its deltas, and the block when it is whole. */
interface Part {
  start: object;
  deltas: { type: string }[];
  whole: object;
}

export function renderMessage(answer: Answer): Rendering {
  const { usage } = answer;
  const parts = partsOf(answer);
  const totals = {
    input_tokens: usage.input,
    cache_creation_input_tokens: usage.cacheWrite + usage.cacheWriteLong,
    cache_read_input_tokens: usage.cacheRead,
    output_tokens: usage.output,
  };
  const cache_creation = {
    ephemeral_5m_input_tokens: usage.cacheWrite,
    ephemeral_1h_input_tokens: usage.cacheWriteLong,
  };
  const ending = { stop_reason: STOP_REASONS[answer.finish], stop_sequence: null };
  const head = { id: `msg_sim${answer.number}`, type: 'message', role: 'assistant', model: answer.model };
  const frame = (kind: Frame['kind'], type: string, fields?: object): Frame => ({
    kind,
    data: sse({ type, ...fields }, type),
  });

  return {
    whole: () => ({
      ...head,
      content: parts.map((part) => part.whole),
      ...ending,
      usage: { ...totals, cache_creation },
    }),
    *frames() {
      const begun = { ...totals, cache_creation, output_tokens: Math.min(1, usage.output) };
      const message = { ...head, content: [], stop_reason: null, stop_sequence: null, usage: begun };
      yield frame('opening', 'message_start', { message });
      yield frame('opening', 'ping');
      for (const [index, { start, deltas }] of parts.entries()) {
        yield frame('other', 'content_block_start', { index, content_block: start });
        for (const delta of deltas) {
          yield frame(delta.type === 'signature_delta' ? 'other' : 'delta', 'content_block_delta', { index, delta });
        }
        yield frame('other', 'content_block_stop', { index });
      }
      yield frame('other', 'message_delta', { delta: ending, usage: totals });
      yield frame('other', 'message_stop');
    },
    errorFrame: (_, envelope) => sse(envelope, 'error'),
  };
}

function partsOf({ reasoning, text, toolCalls }: Answer): Part[] {
  const parts: Part[] = [];
  if (reasoning.length > 0) {
    const signature = signThinking(reasoning.join(''));
    const signed = { type: 'signature_delta', signature };
    parts.push({
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [...reasoning.map((thinking) => ({ type: 'thinking_delta', thinking })), signed],
      whole: { type: 'thinking', thinking: reasoning.join(''), signature },
    });
  }
  if (text.length > 0) {
    parts.push({
      start: { type: 'text', text: '' },
      deltas: text.map((token) => ({ type: 'text_delta', text: token })),
      whole: { type: 'text', text: text.join('') },
    });
  }
  for (const { id, name, arguments: tokens } of toolCalls) {
    const start = { type: 'tool_use', id: id.replace(/^call_/, 'toolu_'), name, input: {} };
    parts.push({
      start,
      deltas: tokens.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      whole: { ...start, input: inputOf(tokens.join('')) },
    });
  }
  return parts;
}

/** Arguments that the output allowance cut short come back as an empty input. */
function inputOf(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return {};
  }
}
