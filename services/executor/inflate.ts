import { createUnzip, type Unzip } from 'node:zlib';

interface Receiver {
  data(chunk: Buffer): void;
  end(): void;
  error(error: Error): void;
}

/** For a server that compresses although it was asked not to. What `data` throws comes back as an `error`. */
export function inflate({ data, end, error }: Receiver): Unzip {
  const guarded = (chunk: Buffer): void => {
    try {
      data(chunk);
    } catch (thrown) {
      error(thrown as Error);
    }
  };
  return createUnzip().on('data', guarded).on('end', end).on('error', error);
}
