import { setFlagsFromString } from 'node:v8';

const PERCENT = {
  /** After an idle spell V8 would allow only 30%, and collect the whole heap every second of a burst. */
  serving: 200,
  /** Lines in flight outlive the young generation, and their garbage would grow to three times the live heap. */
  batches: 50,
};

/** Sets by how much the heap may grow between two full collections. V8 has this only for the whole process. */
export function growHeapFor(work: keyof typeof PERCENT): void {
  setFlagsFromString(`--heap-growing-percent=${PERCENT[work]}`);
}
