import type { ComponentChildren, VNode } from 'preact';

interface Props {
  title: string;
  open?: boolean;
  children: ComponentChildren;
}

/** Fields that fold away. It unfolds when one of them is not valid, which the browser could not show otherwise. */
export function Group({ title, open, children }: Props): VNode {
  return (
    <details class="group" open={open} onInvalidCapture={({ currentTarget }) => currentTarget.setAttribute('open', '')}>
      <summary>{title}</summary>
      <div class="fields">{children}</div>
    </details>
  );
}
