/** A server-sent event with no name, as Chat Completions sends them. */
export function dataEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

/** An event named after its `type`. Anthropic's SDK ignores one without the name. */
export function typedEvent(type: string, fields?: object): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export const DONE_EVENT = 'data: [DONE]\n\n';
