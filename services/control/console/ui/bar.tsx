import type { VNode } from 'preact';
import type { Tone } from './badge.tsx';

/** Shares of a whole, side by side. The figures always stand in words beside it. */
export function Bar({ parts }: { parts: Partial<Record<Tone, number>> }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      {Object.entries(parts).map(([tone, share]) => (
        <span key={tone} class={tone} style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
      ))}
    </span>
  );
}
