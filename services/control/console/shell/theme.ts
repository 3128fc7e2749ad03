const ITEM = 'turnout-theme';

export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(ITEM) ?? '';
}

/** Switches to the other theme, and back to following the system. */
export function switchTheme(): void {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  if (localStorage.getItem(ITEM) === other) localStorage.removeItem(ITEM);
  else localStorage.setItem(ITEM, other);
  applyTheme();
}
