import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Response } from 'undici';
import { writeWhole } from '../common/write-whole.ts';
import type { Settings } from '../config/settings.ts';
import type { Report } from './report.ts';

const STALL_MS = 30_000;
const PROGRESS_EVERY_MS = 2_000;

export interface PinnedFile {
  name: string;
  bytes: number;
  sha256: string;
}

/** A Hugging Face repository. Files are pinned by checksum, because mirrors often serve only `main`. */
export interface PinnedModel {
  repo: string;
  files: PinnedFile[];
}

export type DownloadSettings = Pick<Settings, 'cacheDir' | 'hfEndpoint'>;

/** Returns the model's folder in the cache, after downloading the files that it lacks. */
export async function downloadModel(
  model: PinnedModel,
  settings: DownloadSettings,
  report: Report,
  stallMs = STALL_MS,
): Promise<string> {
  const folder = join(settings.cacheDir, 'models', model.repo);
  for (const file of model.files) {
    const path = join(folder, file.name);
    if ((await stat(path).catch(() => undefined))?.size === file.bytes) continue;

    const url = new URL(`${settings.hfEndpoint}/${model.repo}/resolve/main/${file.name}`);
    report(`Downloading ${model.repo}: ${file.name} (${formatSize(file.bytes)})`);
    try {
      await writeWhole(path, verified(fetchChunks(url, { stallMs }), file, progressReporter(file, report)));
    } catch (error) {
      throw new Error(
        `Could not download ${file.name} of ${model.repo} from ${url.host}: ${reasonOf(error as Error)}. ` +
          'Check the connection and start again, or set HF_ENDPOINT to a mirror.',
      );
    }
  }
  return folder;
}

export interface Asking {
  /** A redirect to another host drops `authorization`. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
  stallMs?: number;
}

/** Asking again would get the same answer. */
export class RefusedDownload extends Error {}

/** The bytes are not those of the file that was meant. */
export class WrongContent extends Error {}

/** A GET through the user's proxy. The connection closes once the body is read or cancelled. */
export async function get(url: URL, { headers, signal, stallMs = STALL_MS }: Asking): Promise<Response> {
  // Loaded late, as a start with everything cached has no use for it.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: stallMs, bodyTimeout: stallMs });
  return fetch(url, { dispatcher, headers, signal }).finally(() => void dispatcher.close());
}

export async function* fetchChunks(url: URL, asking: Asking, fromBytes = 0): AsyncGenerator<Uint8Array> {
  const headers = { ...asking.headers, ...(fromBytes > 0 && { range: `bytes=${fromBytes}-` }) };
  const { ok, status, body } = await get(url, { ...asking, headers });
  if (!ok || !body) {
    await body?.cancel();
    const hint = status === 401 || status === 403 ? ' (a gated model needs a token, and its terms accepted)' : '';
    throw new (status < 500 && status !== 429 ? RefusedDownload : Error)(`HTTP status ${status}${hint}`);
  }
  // A server that ignores the range sends the file from its start.
  let surplusBytes = status === 206 ? 0 : fromBytes;
  for await (const chunk of body) {
    if (surplusBytes < chunk.length) yield chunk.subarray(surplusBytes);
    surplusBytes = Math.max(0, surplusBytes - chunk.length);
  }
}

function progressReporter(file: PinnedFile, report: Report): (receivedBytes: number) => void {
  let reportedAtMs = Date.now();
  return (receivedBytes) => {
    if (Date.now() - reportedAtMs < PROGRESS_EVERY_MS) return;
    reportedAtMs = Date.now();
    report(`  ${Math.floor((100 * receivedBytes) / file.bytes)}% of ${formatSize(file.bytes)}`);
  };
}

export async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  file: PinnedFile,
  onProgress: (receivedBytes: number) => void,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let receivedBytes = 0;
  for await (const chunk of chunks) {
    receivedBytes += chunk.length;
    if (receivedBytes > file.bytes) throw new WrongContent(`it is longer than the expected ${file.bytes} bytes`);
    onProgress(receivedBytes);
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') !== file.sha256) throw new WrongContent('its checksum is not the expected one');
}

/** `fetch` says only "fetch failed" and keeps the reason in `cause`. */
export function reasonOf(error: Error): string {
  return (error.cause instanceof Error && error.cause.message) || error.message;
}

export function formatSize(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${Math.round(bytes / 1e6)} MB`;
}
