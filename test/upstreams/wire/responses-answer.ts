import { type Answer, promptTotal } from '../core/answer.ts';
import { type Frame, type Rendering, sse } from '../core/deliver.ts';

type Event = [kind: Frame['kind'], type: string, fields: object];

/** An output item when it is added, the events of its body, and the item when it is done. */
interface Item {
  added: { id: string } & Record<string, unknown>;
  body: Event[];
  done: object;
}

const INCOMPLETE_REASONS: Record<string, string> = { length: 'max_output_tokens', filter: 'content_filter' };

export function storedIds({ number }: Answer): { response: string; reasoning: string } {
  return { response: `resp_sim${number}`, reasoning: `rs_sim${number}` };
}

export function renderResponse(answer: Answer): Rendering {
  const items = [
    ...(answer.reasoning.length > 0 ? [reasoningItem(answer)] : []),
    ...(answer.text.length > 0 ? [messageItem(answer)] : []),
    ...answer.toolCalls.map(callItem),
  ];
  const reason = INCOMPLETE_REASONS[answer.finish];
  const begun = {
    id: storedIds(answer).response,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model: answer.model,
    status: 'in_progress',
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
  };
  const ended = {
    ...begun,
    status: reason ? 'incomplete' : 'completed',
    incomplete_details: reason ? { reason } : null,
    output: items.map((item) => item.done),
    usage: responseUsage(answer),
  };
  let sequence = 0;
  const frame = (...[kind, name, fields]: Event): Frame => {
    const type = `response.${name}`;
    return { kind, data: sse({ type, sequence_number: sequence++, ...fields }, type) };
  };

  return {
    whole: () => ended,
    *frames() {
      yield frame('opening', 'created', { response: begun });
      yield frame('opening', 'in_progress', { response: begun });
      for (const [output_index, { added, body, done }] of items.entries()) {
        yield frame('other', 'output_item.added', { output_index, item: added });
        for (const [kind, name, fields] of body)
          yield frame(kind, name, { output_index, item_id: added.id, ...fields });
        yield frame('other', 'output_item.done', { output_index, item: done });
      }
      yield frame('other', ended.status, { response: ended });
    },
    errorFrame: ({ message }) => {
      const response = { ...begun, status: 'failed', error: { code: 'server_error', message } };
      return frame('other', 'failed', { response }).data as string;
    },
  };
}

function deltas(name: string, tokens: string[], fields?: object): Event[] {
  return tokens.map((delta) => ['delta', `${name}.delta`, { ...fields, delta }]);
}

function reasoningItem(answer: Answer): Item {
  const added = { id: storedIds(answer).reasoning, type: 'reasoning', summary: [] };
  const part = { type: 'summary_text', text: answer.reasoning.join('') };
  const at = { summary_index: 0 };
  const body: Event[] = [
    ['other', 'reasoning_summary_part.added', { ...at, part: { ...part, text: '' } }],
    ...deltas('reasoning_summary_text', answer.reasoning, at),
    ['other', 'reasoning_summary_text.done', { ...at, text: part.text }],
    ['other', 'reasoning_summary_part.done', { ...at, part }],
  ];
  return { added, body, done: { ...added, summary: [part], encrypted_content: `sealed${answer.number}` } };
}

function messageItem({ number, text }: Answer): Item {
  const added = { id: `msg_${number}`, type: 'message', role: 'assistant', status: 'in_progress', content: [] };
  const part = { type: 'output_text', text: text.join(''), annotations: [] };
  const at = { content_index: 0 };
  const body: Event[] = [
    ['other', 'content_part.added', { ...at, part: { ...part, text: '' } }],
    ...deltas('output_text', text, at),
    ['other', 'output_text.done', { ...at, text: part.text }],
    ['other', 'content_part.done', { ...at, part }],
  ];
  return { added, body, done: { ...added, status: 'completed', content: [part] } };
}

function callItem({ id, name, arguments: tokens }: Answer['toolCalls'][number]): Item {
  const added = { id: `fc_${id}`, type: 'function_call', status: 'in_progress', call_id: id, name, arguments: '' };
  const whole = { arguments: tokens.join('') };
  const body: Event[] = [
    ...deltas('function_call_arguments', tokens),
    ['other', 'function_call_arguments.done', { name, ...whole }],
  ];
  return { added, body, done: { ...added, status: 'completed', ...whole } };
}

function responseUsage({ usage, reasoning }: Answer): object {
  return {
    input_tokens: promptTotal(usage),
    input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite || undefined },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: reasoning.length },
    total_tokens: promptTotal(usage) + usage.output,
  };
}
