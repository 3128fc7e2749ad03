function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 0; i < a.length; i++) {
    const above = row;
    row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const replaced = (above[j] as number) + (a[i] === b[j] ? 0 : 1);
      row.push(Math.min(replaced, (above[j + 1] as number) + 1, (row[j] as number) + 1));
    }
  }
  return row[b.length] as number;
}

/** The known name that `typed` is most likely a slip for, if any is close. */
function closest(typed: string, known: Iterable<string>): string | undefined {
  const word = typed.toLowerCase();
  let best: string | undefined;
  let limit = word.length < 4 ? 1 : Math.min(3, Math.ceil(word.length / 3));
  for (const name of known) {
    if (Math.abs(name.length - word.length) > limit) continue;
    const distance = editDistance(word, name.toLowerCase());
    if (distance > limit) continue;
    best = name;
    limit = distance - 1;
  }
  return best;
}

/** A fix for a name that is not known: the likely spelling, or else `otherwise`. */
export function didYouMean(typed: string, known: Iterable<string>, otherwise: string): string {
  const name = closest(typed, known);
  return name === undefined ? otherwise : `did you mean ${name}?`;
}
