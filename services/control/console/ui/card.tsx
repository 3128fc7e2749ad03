import type { ComponentChildren, VNode } from 'preact';

interface Props {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="row muted">{aside}</div>
      </header>
      {children}
    </section>
  );
}
