import type { VNode } from 'preact';
import { NONE } from '../lib/format.ts';

export const isLocal = (route: string): boolean => route === 'local' || route.startsWith('local/');

/** Its dot has the colour that stands for local or paid on every page. */
export function RouteName({ route }: { route?: string | null }): VNode {
  if (!route) return <span class="muted">{NONE}</span>;
  return <span class={`route ${isLocal(route) ? 'good' : route.includes('/') ? 'paid' : 'plain'}`}>{route}</span>;
}
