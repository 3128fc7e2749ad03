import { hashText } from './hash.ts';

const MARK_KINDS: [RegExp, number[]][] = [
  [/^\d/, [hashText('number:')]],
  [/^[{};_[\]`<>]/, [hashText('code mark:')]],
  [/^[=+*^\\$%]/, [hashText('operator:')]],
];
const NO_KINDS: number[] = [];

/** From lines of `kind: word word`, a function that gives a hash for each kind that a word or a mark is of. */
export function wordKinds(lines: readonly string[]): (word: string) => readonly number[] {
  const kinds = new Map<string, number[]>();
  for (const line of lines) {
    const [kind, ...words] = line.split(' ') as [string, ...string[]];
    for (const word of words) kinds.set(word, [...(kinds.get(word) ?? []), hashText(kind)]);
  }
  return (word) => kinds.get(word) ?? MARK_KINDS.find(([pattern]) => pattern.test(word))?.[1] ?? NO_KINDS;
}
