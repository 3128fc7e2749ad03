import type { ComponentChildren, VNode } from 'preact';

interface Props {
  title: string;
  about?: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, about, actions, children }: Props): VNode {
  return (
    <>
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          <p class="muted">{about}</p>
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </>
  );
}
