import type { VNode } from 'preact';
import { Empty } from '../ui/empty.tsx';

export function NoDecisions(): VNode {
  return (
    <Empty title="No request has come yet">
      Point an OpenAI or Anthropic client at Turnout with a client's key, and ask for the model <code>auto</code>. The
      first start prints a curl line that does so.
    </Empty>
  );
}
