import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { usePlace } from '../lib/place.ts';
import { HOME, SECTIONS } from './pages.ts';
import { Sidebar } from './sidebar.tsx';

const ENTRIES = Object.values(SECTIONS).flat();

export function Workspace(): VNode {
  const { page } = usePlace();
  const entry = ENTRIES.find(({ id }) => id === page) ?? HOME;
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    document.title = `${entry.title} · Turnout`;
    main.current?.focus({ preventScroll: true });
    document.querySelector('[aria-current=page]')?.scrollIntoView({ inline: 'center', block: 'nearest' });
    scrollTo(0, 0);
  }, [entry]);
  return (
    <div class="workspace">
      <Sidebar current={entry} />
      <main ref={main} tabIndex={-1}>
        <entry.View />
      </main>
    </div>
  );
}
