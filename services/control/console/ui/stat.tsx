import type { ComponentChildren, VNode } from 'preact';

interface Props {
  label: string;
  value: string;
  note: ComponentChildren;
  children?: ComponentChildren;
}

export function Stat({ label, value, note, children }: Props): VNode {
  return (
    <section class="stat" aria-label={label}>
      <h2>{label}</h2>
      <strong>{value}</strong>
      {children}
      <small>{note}</small>
    </section>
  );
}
