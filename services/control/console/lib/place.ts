import { type Query, withQuery } from './api.ts';
import { useWindow } from './use-window.ts';

export type Params = Record<string, string | undefined>;

const readHash = (): string => location.hash;

export const link = (page: string, params: Query = {}): string => withQuery(`#/${page}`, params);

export function go(page: string, params: Query = {}): void {
  location.hash = link(page, params);
}

/** The page and its parameters live in the URL, so that a view can be reloaded and passed on. */
export function usePlace(): { page: string; params: Params } {
  const [, page = '', search] = /^#\/([^?]*)\??(.*)/.exec(useWindow('hashchange', readHash)) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(search)) };
}
