import type { ComponentChildren, VNode } from 'preact';
import type { Resource } from '../lib/use-get.ts';
import { Notice } from './notice.tsx';
import { Prose } from './prose.tsx';

interface Props<T> {
  from: Resource<T>;
  children(data: T): ComponentChildren;
}

export function Loaded<T>({ from: { data, error, reload }, children }: Props<T>): VNode {
  return (
    <>
      {error && (
        <Notice>
          <Prose text={error} /> {data && 'What you see may be out of date. '}
          <button type="button" class="link" onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {data ? children(data) : !error && <p class="loading">Loading…</p>}
    </>
  );
}
