import type { FileHandle } from 'node:fs/promises';

export interface StoredTensor {
  name: string;
  /** Outermost dimension first. */
  shape: number[];
  read(): Promise<Buffer>;
}

interface HeaderEntry {
  shape: number[];
  data_offsets: [start: number, end: number];
}

/** Lists the tensors of a safetensors file whose checksum is known: nothing here is validated. */
export async function listTensors(file: FileHandle): Promise<StoredTensor[]> {
  const readAt = async (position: number, length: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(length), 0, length, position)).buffer;

  const headerBytes = Number((await readAt(0, 8)).readBigUInt64LE());
  const header: Record<string, HeaderEntry> = JSON.parse((await readAt(8, headerBytes)).toString());
  return Object.entries(header)
    .filter(([name]) => name !== '__metadata__')
    .map(
      ([
        name,
        {
          shape,
          data_offsets: [start, end],
        },
      ]) => ({
        name,
        shape,
        read: () => readAt(8 + headerBytes + start, end - start),
      }),
    );
}
