import type { VNode } from 'preact';
import { link } from '../lib/place.ts';
import { signOut } from '../lib/session.ts';
import { Icon } from '../ui/icon.tsx';
import { IconButton } from '../ui/icon-button.tsx';
import { Brand } from './brand.tsx';
import { type Entry, SECTIONS } from './pages.ts';
import { switchTheme } from './theme.ts';

export function Sidebar({ current }: { current: Entry }): VNode {
  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Pages">
        {Object.entries(SECTIONS).map(([section, entries]) => (
          <div key={section}>
            <small>{section}</small>
            {entries.map(({ id, title }) => (
              <a key={id} href={link(id)} aria-current={id === current.id ? 'page' : undefined}>
                <Icon name={id} />
                {title}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <div class="row">
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton icon="leave" label="Sign out" onClick={signOut} />
      </div>
    </header>
  );
}
