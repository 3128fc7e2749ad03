import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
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
      await writeWhole(path, verified(fetchChunks(url, stallMs), file, report));
    } catch (error) {
      throw new Error(
        `Could not download ${file.name} of ${model.repo} from ${url.host}: ${reasonOf(error as Error)}. ` +
          'Check the connection and start again, or set HF_ENDPOINT to a mirror.',
      );
    }
  }
  return folder;
}

async function* fetchChunks(url: URL, stallMs: number): AsyncGenerator<Uint8Array> {
  // Loaded late, as a start with everything cached has no use for it.
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: stallMs, bodyTimeout: stallMs });
  try {
    const response = await fetch(url, { dispatcher });
    if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
    yield* response.body;
  } finally {
    await dispatcher.destroy();
  }
}

async function* verified(
  chunks: AsyncIterable<Uint8Array>,
  file: PinnedFile,
  report: Report,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let receivedBytes = 0;
  let reportedAtMs = Date.now();
  for await (const chunk of chunks) {
    receivedBytes += chunk.length;
    if (receivedBytes > file.bytes) throw new Error(`it is longer than the expected ${file.bytes} bytes`);
    if (Date.now() - reportedAtMs >= PROGRESS_EVERY_MS) {
      reportedAtMs = Date.now();
      report(`  ${Math.floor((100 * receivedBytes) / file.bytes)}% of ${formatSize(file.bytes)}`);
    }
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') !== file.sha256) throw new Error('its checksum is not the expected one');
}

/** `fetch` says only "fetch failed" and keeps the reason in `cause`. */
function reasonOf(error: Error): string {
  return (error.cause instanceof Error && error.cause.message) || error.message;
}

function formatSize(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${Math.round(bytes / 1e6)} MB`;
}
