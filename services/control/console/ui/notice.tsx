import type { ComponentChildren, VNode } from 'preact';

interface Props {
  tone?: 'good' | 'warn' | 'bad';
  children: ComponentChildren;
}

/** Shows nothing without a message. */
export function Notice({ tone = 'bad', children }: Props): VNode | null {
  if (!children) return null;
  return (
    <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </p>
  );
}
