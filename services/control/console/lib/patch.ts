import { type Fields, isFields } from '../../../../libs/config-writer/merge-patch.ts';

/** The merge patch from one state to another. What is unchanged is left out, so no default is written into a file. */
export function patchBetween(before: object, after: object): Fields {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changes = [...new Set([...old.keys(), ...next.keys()])].flatMap((name) => {
    const [was, is] = [old.get(name), next.get(name)];
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    return [[name, isFields(was) && isFields(is) ? patchBetween(was, is) : (is ?? null)]];
  });
  return Object.fromEntries(changes);
}

export function withoutEmptyMaps<T extends object>(fields: T): T {
  const isEmpty = (value: unknown): boolean => isFields(value) && Object.keys(value).length === 0;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as T;
}
