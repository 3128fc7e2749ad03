import { type Answer, promptTotal } from '../core/answer.ts';
import { type Frame, type Rendering, sse } from '../core/deliver.ts';
import type { Script } from '../core/script.ts';

const FINISH_REASONS = { stop: 'stop', length: 'length', tools: 'tool_calls', filter: 'content_filter' };

export interface ChatStyle extends Pick<Script, 'omitUsage' | 'omitDone'> {
  includeUsage?: boolean;
  /** Default: an empty string. */
  openingContent?: null;
  /** How many equal choices to give. */
  choices?: number;
  /** Fields that the server adds to its last word, such as llama-server's `timings`. */
  extra?: object;
}

type Step = [kind: Frame['kind'], choice: object];

export function renderChat(answer: Answer, style: ChatStyle): Rendering {
  const { reasoning, text, toolCalls } = answer;
  const message = (): object => ({
    role: 'assistant',
    content: text.length === 0 && toolCalls.length > 0 ? null : text.join(''),
    reasoning_content: reasoning.join('') || undefined,
    tool_calls: toolCalls.length > 0 ? toolCalls.map((call) => toolCall(call, call.arguments.join(''))) : undefined,
  });
  function* steps(): Iterable<Step> {
    yield ['opening', { delta: { role: 'assistant', content: style.openingContent === null ? null : '' } }];
    for (const token of reasoning) yield ['delta', { delta: { reasoning_content: token } }];
    for (const token of text) yield ['delta', { delta: { content: token } }];
    for (const [index, call] of toolCalls.entries()) {
      yield ['other', { delta: { tool_calls: [{ index, ...toolCall(call, '') }] } }];
      for (const token of call.arguments) {
        yield ['delta', { delta: { tool_calls: [{ index, function: { arguments: token } }] } }];
      }
    }
    yield ['other', { delta: {}, finish_reason: FINISH_REASONS[answer.finish] }];
  }
  return render(answer, style, ['chat.completion', 'chat.completion.chunk'], () => ({ message: message() }), steps);
}

export function renderCompletion(answer: Answer, style: ChatStyle): Rendering {
  function* steps(): Iterable<Step> {
    for (const text of answer.text) yield ['delta', { text }];
    yield ['other', { text: '', finish_reason: FINISH_REASONS[answer.finish] }];
  }
  return render(answer, style, ['text_completion', 'text_completion'], () => ({ text: answer.text.join('') }), steps);
}

function toolCall({ id, name }: Answer['toolCalls'][number], input: string): object {
  return { id, type: 'function', function: { name, arguments: input } };
}

function render(
  answer: Answer,
  style: ChatStyle,
  [wholeObject, chunkObject]: [string, string],
  choice: () => object,
  steps: () => Iterable<Step>,
): Rendering {
  const head = { id: `chatcmpl-${answer.number}`, created: Math.floor(Date.now() / 1000), model: answer.model };
  const indexes = Array.from({ length: style.choices ?? 1 }, (_, index) => index);
  const usage = style.omitUsage ? undefined : chatUsage(answer);
  const finish_reason = FINISH_REASONS[answer.finish];
  return {
    whole: () => {
      const choices = indexes.map((index) => ({ index, ...choice(), logprobs: null, finish_reason }));
      return { ...head, object: wholeObject, choices, usage, ...style.extra };
    },
    *frames() {
      const counted = style.includeUsage && usage;
      const chunk = { ...head, object: chunkObject, usage: counted ? null : undefined };
      for (const [kind, step] of steps()) {
        const extra = 'finish_reason' in step && !counted ? style.extra : undefined;
        for (const index of indexes) {
          yield { kind, data: sse({ ...chunk, choices: [{ index, finish_reason: null, ...step }], ...extra }) };
        }
      }
      if (counted) yield { kind: 'other', data: sse({ ...chunk, choices: [], usage, ...style.extra }) };
      if (!style.omitDone) yield { kind: 'other', data: 'data: [DONE]\n\n' };
    },
    errorFrame: (_, envelope) => sse(envelope),
  };
}

function chatUsage({ usage }: Answer): object {
  return {
    prompt_tokens: promptTotal(usage),
    completion_tokens: usage.output,
    total_tokens: promptTotal(usage) + usage.output,
    prompt_tokens_details: {
      cached_tokens: usage.cacheRead,
      cache_write_tokens: usage.cacheWrite + usage.cacheWriteLong || undefined,
    },
  };
}
