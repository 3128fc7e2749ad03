import { type Command, InvalidArgumentError } from 'commander';
import { type Fields, isFields } from '../../../libs/config-writer/merge-patch.ts';
import { withSystemOptions } from '../system/client.ts';

/** For a command that prints an answer of the System API. */
export const withAnswerOptions = (command: Command): Command =>
  withSystemOptions(command).option('--json', 'print JSON');

export function amount(text: string): number {
  if (!/^\$?(\d+\.?\d*|\.\d+)$/.test(text))
    throw new InvalidArgumentError('Write a number such as 2.5, with no comma.');
  return Number(text.replace('$', ''));
}

export const names = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

/** The patch that sets one field, whose path has dots. */
export function patchAt(path: string, value: unknown): Fields {
  return path.split('.').reduceRight((inner, name) => ({ [name]: inner }), value) as Fields;
}

/** Gathers `--set a.b=VALUE` options. A value is JSON if it can be read as that, and else text. */
export function setting(text: string, earlier: Fields[] = []): Fields[] {
  const [, path, written = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!path) throw new InvalidArgumentError('Write FIELD=VALUE, such as weight=2.');
  let value: unknown = written;
  try {
    value = JSON.parse(written);
  } catch {}
  return [...earlier, patchAt(path, value)];
}

/** Joins patches into one. Unlike applying them, it keeps a null, and leaves out what is not given. */
export function joined(patches: readonly Fields[]): Fields {
  const all: Fields = {};
  for (const [name, value] of patches.flatMap((patch) => Object.entries(patch))) {
    const found = all[name];
    const next = isFields(value) ? joined(isFields(found) ? [found, value] : [value]) : value;
    const unset =
      next === undefined ||
      (isFields(value) && Object.keys(value).length > 0 && Object.keys(Object(next)).length === 0);
    if (!unset) all[name] = next;
  }
  return all;
}
