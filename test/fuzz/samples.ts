import { PNG } from '../protocol/wire.ts';

const schema = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] };
const image = `data:image/png;base64,${PNG}`;
const call = { id: 'a', type: 'function', function: { name: 'read', arguments: '{"path":"é"}' } };
const use = { type: 'tool_use', id: 'a', name: 'read', input: { path: 'é' } };
const thought = { type: 'thinking', thinking: 'Hm.', signature: 'c2ln' };

/** A request in each protocol, with most of what it can hold. */
export const REQUESTS = {
  chat: {
    model: 'auto',
    max_tokens: 50,
    n: 1,
    stop: ['.'],
    reasoning_effort: 'low',
    tools: [{ type: 'function', function: { name: 'read', parameters: schema } }],
    tool_choice: { type: 'function', function: { name: 'read' } },
    response_format: { type: 'json_schema', json_schema: { name: 'out', schema } },
    messages: [
      { role: 'system', content: 'Be "brief".\\' },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Look 😀' },
          { type: 'image_url', image_url: { url: image } },
        ],
      },
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: 'a', content: '{"size":1}' },
    ],
  },
  messages: {
    model: 'auto',
    max_tokens: 2000,
    system: [{ type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral', ttl: '1h' } }],
    thinking: { type: 'enabled', budget_tokens: 1024 },
    metadata: { user_id: 'u' },
    tools: [{ name: 'read', input_schema: schema }],
    tool_choice: { type: 'auto' },
    messages: [
      { role: 'user', content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } }] },
      { role: 'assistant', content: [thought, use] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: [{ type: 'text', text: '1' }] }] },
    ],
  },
  responses: {
    model: 'auto',
    instructions: 'Be brief.',
    max_output_tokens: 50,
    reasoning: { effort: 'low' },
    text: { format: { type: 'json_schema', name: 'out', schema } },
    tools: [{ type: 'function', name: 'read', parameters: schema }],
    input: [
      { role: 'user', content: [{ type: 'input_image', image_url: image }] },
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm.' }], encrypted_content: 'c2ln' },
      { type: 'function_call', call_id: 'a', ...call.function },
      { type: 'function_call_output', call_id: 'a', output: '1' },
    ],
  },
  completions: { model: 'auto', prompt: ['Once', 'Twice'], max_tokens: 5, best_of: 2 },
  embeddings: { model: 'auto', input: [[1, 2], [3]] },
};

const chunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});
const usage = { prompt_tokens: 9, completion_tokens: 4, prompt_tokens_details: { cached_tokens: 4 } };
const counts = { input_tokens: 9, output_tokens: 4, cache_read_input_tokens: 4, cache_creation_input_tokens: 2 };
const block = (index: number, content_block: object, delta: object) => [
  { type: 'content_block_start', index, content_block },
  { type: 'content_block_delta', index, delta },
  { type: 'content_block_stop', index },
];

/** What each kind of upstream answers, whole and as events. */
export const ANSWERS = {
  local: {
    whole: { choices: [{ message: { content: 'Grüß', tool_calls: [call] }, finish_reason: 'tool_calls' }], usage },
    events: [
      chunk({ role: 'assistant', reasoning_content: 'Hm.' }),
      chunk({ content: 'Grüß' }),
      chunk({ tool_calls: [{ index: 0, ...call }] }),
      chunk({}, 'tool_calls'),
      { choices: [], usage },
    ],
  },
  anthropic: {
    whole: {
      type: 'message',
      content: [thought, { type: 'text', text: 'Grüß' }, use],
      stop_reason: 'tool_use',
      usage: counts,
    },
    events: [
      { type: 'message_start', message: { model: 'm', usage: counts } },
      ...block(0, { type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking: 'Hm.' }),
      ...block(1, { type: 'text', text: '' }, { type: 'text_delta', text: 'Grüß' }),
      ...block(2, { ...use, input: {} }, { type: 'input_json_delta', partial_json: call.function.arguments }),
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 4 } },
      { type: 'message_stop' },
    ],
  },
};
