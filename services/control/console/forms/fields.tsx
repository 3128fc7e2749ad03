import { type ComponentChildren, createContext, type VNode } from 'preact';
import type { Schema } from './schemas.ts';

interface Scope<T> {
  schema: Schema;
  value: T;
  onChange(value: T): void;
}

export const FieldScope = createContext<Scope<object>>({ schema: {}, value: {}, onChange: () => undefined });

/** Gives the `Field`s inside it the value that they edit. */
export function Fields<T extends object>({ children, ...scope }: Scope<T> & { children: ComponentChildren }): VNode {
  return <FieldScope.Provider value={scope}>{children}</FieldScope.Provider>;
}
