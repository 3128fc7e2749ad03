import { digest, imageText, type Prompt, type Segment } from '../core/prompt.ts';
import { refuseIf, shaped } from '../core/refusal.ts';
import { type Block, blocksOf, type MessagesRequest, messagesRequest } from './messages-schema.ts';

export const OLD_VERSION = '2023-06-01';
export const NEW_VERSION = '2026-10-21';

/** The only redacted thinking that the simulated Anthropic accepts starts with this. */
export const REDACTED_PREFIX = 'sealed';

export interface MessagesRules {
  version: string;
  /** Unknown fields are let through, as they are with the right `anthropic-beta` value. */
  beta: boolean;
}

interface Turn {
  role: string;
  content: Block[];
}

/** The signature that the simulated Anthropic gives to, and demands of, a thinking block. */
export function signThinking(thinking: string): string {
  return `Eq${Buffer.from(digest(thinking)).toString('base64')}`;
}

export function messagesPrompt(json: unknown, rules: MessagesRules): Prompt {
  const request = shaped(messagesRequest, json);
  const turns = mergeTurns(request);
  checkFields(request, rules);
  for (const [index, turn] of turns.entries()) {
    for (const block of turn.content) checkBlock(block, turn.role, `messages.${index}`, rules);
  }
  checkToolPairs(turns);
  checkThinking(request, turns);

  const choice = request.tool_choice;
  return {
    model: request.model,
    stream: request.stream === true,
    segments: segmentsOf(request, turns),
    maxTokens: request.max_tokens,
    tools: (request.tools ?? []).flatMap(({ name, input_schema: schema }) => (schema ? [{ name, schema }] : [])),
    toolChoice: choice?.type === 'tool' ? choice : (choice?.type.replace('any', 'required') ?? 'auto'),
    results: turns.at(-1)!.content.flatMap((block) => (block.type === 'tool_result' ? [blockText(block)] : [])),
    schema: request.output_config?.format?.schema,
    thinking: request.thinking !== undefined && request.thinking.type !== 'disabled',
  };
}

/** Neighbouring messages of one role count as one turn. */
function mergeTurns({ messages }: MessagesRequest): Turn[] {
  const turns: Turn[] = [];
  for (const [index, { role, content }] of messages.entries()) {
    const prefill = role === 'assistant' && index === messages.length - 1;
    refuseIf(content.length === 0 && !prefill, `messages.${index}: all messages must have non-empty content`);
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    turns.at(-1)!.content.push(...blocksOf(content));
  }
  return turns;
}

function checkFields(request: MessagesRequest, { version, beta }: MessagesRules): void {
  const unknown = Object.keys(request).find((key) => !(key in messagesRequest.shape));
  refuseIf(unknown && !beta, `${unknown}: Extra inputs are not permitted`);
  const sampling = ['temperature', 'top_p', 'top_k'].find((key) => key in request);
  refuseIf(sampling && version === NEW_VERSION, `${sampling}: not supported in API version ${version}`);

  const { tools = [], tool_choice: choice } = request;
  const bare = tools.findIndex((tool) => (tool.type ?? 'custom') === 'custom' && !tool.input_schema);
  refuseIf(bare >= 0, `tools.${bare}.input_schema: Field required`);
  const names = new Set(tools.map((tool) => tool.name));
  refuseIf(names.size < tools.length, 'tools: Tool names must be unique');
  refuseIf(choice?.type === 'any' && names.size === 0, 'tool_choice: may only be specified while providing tools');
  refuseIf(choice?.type === 'tool' && !names.has(choice.name), 'tool_choice: no such tool');
}

function checkBlock(block: Block, role: string, at: string, { version }: MessagesRules): void {
  const own = ['tool_use', 'thinking', 'redacted_thinking'].includes(block.type);
  refuseIf(own && role !== 'assistant', `${at}: ${block.type} blocks can only be in assistant messages`);
  const given = ['tool_result', 'image', ...(version === NEW_VERSION ? ['document'] : [])].includes(block.type);
  refuseIf(given && role === 'assistant', `${at}: ${block.type} blocks cannot be in assistant messages`);
  const cited = block.type === 'text' && block.citations?.length;
  refuseIf(cited && role === 'user' && version === NEW_VERSION, `${at}: citations cannot be in user messages`);
  const forged =
    (block.type === 'thinking' && block.signature !== signThinking(block.thinking)) ||
    (block.type === 'redacted_thinking' && !block.data.startsWith(REDACTED_PREFIX));
  refuseIf(forged, `${at}: Invalid \`signature\` in \`${block.type}\` block`);
}

function checkToolPairs(turns: Turn[]): void {
  const seen = new Set<string>();
  const open = new Set<string>();
  const requireResults = (index: number): void =>
    refuseIf(open.size > 0, `messages.${index}: tool_use ids without tool_result blocks right after: ${[...open]}`);
  for (const [index, { role, content }] of turns.entries()) {
    for (const block of content) {
      if (block.type === 'tool_result') {
        refuseIf(!open.delete(block.tool_use_id), `messages.${index}: unexpected tool_use_id ${block.tool_use_id}`);
      } else if (role !== 'assistant') {
        requireResults(index);
      } else if (block.type === 'tool_use') {
        refuseIf(seen.has(block.id), `messages.${index}: tool_use ids must be unique`);
        seen.add(block.id);
        open.add(block.id);
      }
    }
    if (role !== 'assistant' || index === turns.length - 1) requireResults(index);
  }
}

function checkThinking({ thinking, max_tokens, tool_choice, temperature }: MessagesRequest, turns: Turn[]): void {
  if (thinking?.type !== 'enabled') return;
  refuseIf(thinking.budget_tokens === undefined, 'thinking.enabled.budget_tokens: Field required');
  refuseIf(thinking.budget_tokens! >= (max_tokens ?? Infinity), 'max_tokens must exceed thinking.budget_tokens');
  refuseIf(['any', 'tool'].includes(tool_choice?.type ?? ''), 'Thinking may not be enabled with a forced tool');
  refuseIf((temperature ?? 1) !== 1, 'temperature may only be set to 1 when thinking is enabled');
  const asked = turns.findLastIndex(({ role, content }) => role === 'user' && content[0]?.type !== 'tool_result');
  const opening = turns[asked + 1]?.content[0]?.type;
  refuseIf(opening && !opening.endsWith('thinking'), `Expected thinking or redacted_thinking, but found ${opening}`);
}

function segmentsOf(request: MessagesRequest, turns: Turn[]): Segment[] {
  const segment = (text: string, marker?: { ttl?: Segment['marker'] } | null): Segment => ({
    text,
    marker: marker ? (marker.ttl ?? '5m') : undefined,
  });
  const ofBlock = (block: Block, role = ''): Segment[] => {
    const inner = block.type === 'tool_result' ? blocksOf(block.content) : [];
    const own = segment(role + (inner.length > 0 ? '' : blockText(block)), (block as any).cache_control);
    return [...inner.flatMap((part) => ofBlock(part)), own];
  };
  const system = blocksOf(request.system).filter(
    (block, index) => index > 0 || !blockText(block).startsWith('x-anthropic-billing-header:'),
  );
  const segments = [
    ...(request.tools ?? []).map(({ cache_control, ...tool }) => segment(JSON.stringify(tool), cache_control)),
    ...system.flatMap((block) => ofBlock(block)),
    ...turns.flatMap(({ role, content }) => content.flatMap((block, at) => ofBlock(block, at ? '' : role.slice(0, 4)))),
  ];
  if (request.cache_control) segments.at(-1)!.marker ??= request.cache_control.ttl ?? '5m';

  const markers = segments.flatMap(({ marker }) => marker ?? []);
  refuseIf(markers.length > 4, `A maximum of 4 blocks with cache_control may be provided. Found ${markers.length}.`);
  refuseIf(markers.join().includes('5m,1h'), "a ttl='1h' cache_control block must not come after a ttl='5m' one");
  return segments;
}

function blockText(block: Block): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return imageText(block.source);
    case 'tool_use':
      return block.name + JSON.stringify(block.input);
    case 'tool_result':
      return blocksOf(block.content).map(blockText).join('');
    case 'thinking':
      return block.thinking;
    default:
      return JSON.stringify({ ...block, cache_control: undefined });
  }
}
