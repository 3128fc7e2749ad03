import { basename } from 'node:path';

const PART = /-(\d{5})-of-(\d{5})\.gguf$/i;
const MAX_PARTS = 999;

/** A model's file, as opposed to a vision projector, a later part of a split model, or another kind of file. */
export function startsModel(path: string): boolean {
  const name = basename(path);
  return /^[^.].*\.gguf$/is.test(name) && !/mmproj/i.test(name) && Number(PART.exec(name)?.[1] ?? 1) === 1;
}

/** All files of the model that starts with this one. */
export function partsOf(first: string): string[] {
  const count = PART.exec(first)?.[2];
  if (!count) return [first];
  return Array.from({ length: Math.max(1, Math.min(Number(count), MAX_PARTS)) }, (_, index) =>
    first.replace(PART, (suffix) => `-${String(index + 1).padStart(5, '0')}${suffix.slice(6)}`),
  );
}

/** A model's id is its file's name, in characters that mean nothing to a shell, a URL or a route. */
export function modelIdOf(path: string): string {
  const stem = basename(path)
    .replace(PART, '')
    .replace(/\.gguf$/i, '');
  const id = stem
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-')
    .replace(/^[._-]+|-$/g, '');
  return ['', 'auto', 'local'].includes(id) ? `model-${id || 'unnamed'}` : id;
}
