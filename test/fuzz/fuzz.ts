import fc from 'fast-check';
import { GatewayError } from '../../libs/common/gateway-error.ts';

/** `FUZZ=200 SEED=7 npm test -- test/fuzz --testTimeout=0` makes a run 200 times as long. */
const SCALE = Number(process.env.FUZZ ?? 1);
const SEED = Number(process.env.SEED ?? 1);

const ODD_VALUES = [null, true, 0, -1, 0.5, 1e300, '', 'ß\ud800', [], [null], [[]], {}, { toString: 1 }, '__proto__'];
export const JSON_PIECES = [...'{}[],:"\\ \n\r\0é', '\\"', '\\u0022', '\ufeff', 'null', '1e999', '"model":', '{}'];

export function check<T>(inputs: fc.Arbitrary<T>, holds: (input: T) => unknown, runs = 200): Promise<void> {
  const property = fc.asyncProperty(inputs, async (input) => void (await holds(input)));
  return fc.assert(property, { seed: SEED, numRuns: runs * SCALE });
}

/** One of the samples, with a few stretches dropped, repeated or replaced by one of the pieces. */
export function damaged(samples: string[], pieces: string[]): fc.Arbitrary<string> {
  const put = fc.option(fc.constantFrom('', ...pieces));
  const edit = fc.record({ at: fc.noBias(fc.nat()), length: fc.constantFrom(0, 0, 1, 1, 2, 7, 40), put });
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, { at, length, put }) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + (put ?? text.slice(start, start + length).repeat(2)) + text.slice(start + length);
    }, sample),
  );
}

function placesIn(value: unknown): [holder: any, key: string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]): [any, string][] => [[value, key], ...placesIn(item)]);
}

/** The sample, still valid JSON, with a few values at any depth missing or of another kind. */
export function misshapen<T extends object>(sample: T): fc.Arbitrary<T> {
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.constantFrom<unknown>(undefined, ...ODD_VALUES));
  return fc.array(edit, { maxLength: 3 }).map((edits) => {
    const copy = structuredClone(sample);
    for (const [at, value] of edits) {
      const places = placesIn(copy);
      const [holder, key] = places[at % places.length]!;
      holder[key] = structuredClone(value);
    }
    return copy;
  });
}

export const cuts = fc.array(fc.noBias(fc.nat()), { maxLength: 8 });

export function cutUp(bytes: Buffer, at: number[]): Buffer[] {
  const starts = [0, ...at.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)];
  return starts.map((start, n) => bytes.subarray(start, starts[n + 1]));
}

/** The result, or undefined for a refusal with a 4xx. Any other error is a fault of the parser. */
export async function unlessRefused<T>(read: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof GatewayError && error.problem.status < 500) return undefined;
    throw error;
  }
}
