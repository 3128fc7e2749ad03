import { createReadStream } from 'node:fs';
import { type FileHandle, mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { sleep } from '../common/abortable.ts';
import { type Asking, fetchChunks, type PinnedFile, RefusedDownload, verified, WrongContent } from './download.ts';

/** Waits before another try. A try that brings some bytes starts the list anew. */
const RETRY_DELAYS_MS = [200, 2_000, 10_000, 30_000, 60_000];

interface Transfer extends Asking {
  url: URL;
  path: string;
  file: PinnedFile;
  signal: AbortSignal;
  onProgress(receivedBytes: number): void;
}

export const partialPath = (path: string): string => `${path}.partial`;

/** How much of a file is on the disk, whole or in part. */
export async function bytesPresent(path: string): Promise<number> {
  const found = await stat(path).catch(() => stat(partialPath(path)).catch(() => undefined));
  return found?.size ?? 0;
}

async function* remainder(transfer: Transfer, fromBytes: number): AsyncGenerator<Uint8Array> {
  const delays = [...RETRY_DELAYS_MS];
  for (let at = fromBytes; at < transfer.file.bytes; ) {
    try {
      for await (const chunk of fetchChunks(transfer.url, transfer, at)) {
        at += chunk.length;
        delays.splice(0, Infinity, ...RETRY_DELAYS_MS);
        yield chunk;
      }
      if (at < transfer.file.bytes) throw new WrongContent('it is shorter than the hub lists it');
    } catch (error) {
      const delayMs = delays.shift();
      if (delayMs === undefined || error instanceof RefusedDownload || error instanceof WrongContent) throw error;
      await sleep(delayMs, transfer.signal);
    }
  }
}

const readChunks = (path: string, { signal }: Transfer): AsyncIterable<Uint8Array> =>
  createReadStream(path, { signal, highWaterMark: 2 ** 20 });

async function verify(chunks: AsyncIterable<Uint8Array>, { file, onProgress }: Transfer): Promise<boolean> {
  for await (const _ of verified(chunks, file, onProgress));
  return true;
}

async function* wholeFile(transfer: Transfer, partial: FileHandle): AsyncGenerator<Uint8Array> {
  yield* readChunks(partialPath(transfer.path), transfer);
  for await (const chunk of remainder(transfer, (await partial.stat()).size)) {
    await partial.appendFile(chunk);
    yield chunk;
  }
}

/** Downloads a file unless it is here intact, going on from what an earlier try left. Only a whole one gets its name. */
export async function resumeDownload(transfer: Transfer): Promise<void> {
  const { path } = transfer;
  if (await verify(readChunks(path, transfer), transfer).catch(() => false)) return;
  await mkdir(dirname(path), { recursive: true });
  const partial = await open(partialPath(path), 'a');
  try {
    await verify(wholeFile(transfer, partial), transfer);
    await partial.sync();
  } catch (error) {
    if (error instanceof WrongContent) await rm(partialPath(path));
    throw error;
  } finally {
    await partial.close();
  }
  await rename(partialPath(path), path);
}
