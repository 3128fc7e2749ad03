import type { Conversation, Part } from './conversation.ts';
import { asObjects, type JsonObject, revise } from './json/values.ts';
import { partCount } from './messages/read-request.ts';
import type { CacheMarks, ClientRequest } from './types.ts';

const markerOf = ({ ttl }: CacheMarks): JsonObject =>
  ttl === '5m' ? { type: 'ephemeral' } : { type: 'ephemeral', ttl };

/** Whether the client steers the cache itself. Inside a JSON string the quotes would be escaped, so this is a field. */
export function hasCacheMarkers({ body, derived }: ClientRequest): boolean {
  if (derived) return derived.hasCacheMarkers;
  return body.includes('"cache_control"') || body.includes('"prompt_cache_breakpoint"');
}

function partsToMark({ points }: CacheMarks, turn: number): number[] {
  return points.flatMap((point) => (point !== 'tools' && point[0] === turn ? [point[1]] : []));
}

/** A request's conversation with markers, for a translation to Anthropic. */
export function markConversation({ conversation }: ClientRequest, marks: CacheMarks): Conversation {
  const cache = markerOf(marks);
  const lastTool = marks.points.includes('tools') ? conversation.tools.length - 1 : -1;
  return {
    ...conversation,
    tools: conversation.tools.map((tool, index) => (index === lastTool ? { ...tool, cache } : tool)),
    turns: conversation.turns.map(({ role, parts }, turn) => {
      const wanted = partsToMark(marks, turn);
      return {
        role,
        parts: parts.map((part, index) => (wanted.includes(index) ? ({ ...part, cache } as Part) : part)),
      };
    }),
  };
}

function markBlocks(content: unknown, wanted: readonly number[], marker: JsonObject): unknown {
  if (wanted.length === 0) return content;
  let parts = 0;
  return revise(typeof content === 'string' ? [{ type: 'text', text: content }] : content, (block) => {
    const count = partCount(block);
    parts += count;
    return count > 0 && wanted.includes(parts - 1) ? { ...block, cache_control: marker } : block;
  });
}

/** A Messages request's JSON with markers. A point inside a block, such as after a document's title, gets none. */
export function markMessages({ json, conversation }: ClientRequest, marks: CacheMarks): JsonObject {
  const marker = markerOf(marks);
  const systemTurns = conversation.turns.length - asObjects(json.messages).length;
  const lastTool = marks.points.includes('tools') ? asObjects(json.tools).length - 1 : -1;
  return {
    ...json,
    tools: revise(json.tools, (tool, index) => (index === lastTool ? { ...tool, cache_control: marker } : tool)),
    system: markBlocks(json.system, systemTurns > 0 ? partsToMark(marks, 0) : [], marker),
    messages: revise(json.messages, (message, index) => {
      const content = markBlocks(message.content, partsToMark(marks, index + systemTurns), marker);
      return content === message.content ? message : { ...message, content };
    }),
  };
}
