import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { downloadModel } from './download.ts';
import { ensureEmbeddingModel } from './embedding-model.ts';

const CONTENT = 'the weights';
const MODEL = {
  repo: 'maker/model',
  files: [{ name: 'weights', bytes: CONTENT.length, sha256: createHash('sha256').update(CONTENT).digest('hex') }],
};

async function startMirror(listener: RequestListener) {
  const serve = vi.fn(listener);
  const server = createServer(serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cacheDir = await mkdtemp(join(tmpdir(), 'turnout-download-'));
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await rm(cacheDir, { recursive: true });
  });
  const settings = { cacheDir, hfEndpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const download = (stallMs?: number) => downloadModel(MODEL, settings, () => {}, stallMs);
  return { serve, settings, download, folder: join(cacheDir, 'models/maker/model') };
}

test('follows a redirect, then needs no network', async () => {
  const { serve, download } = await startMirror((request, response) => {
    if (request.url === '/cdn') response.end(CONTENT);
    else response.writeHead(302, { location: '/cdn' }).end();
  });
  await download();
  expect(await readFile(join(await download(), 'weights'), 'utf8')).toBe(CONTENT);
  expect(serve.mock.calls.map(([request]) => request.url)).toEqual(['/maker/model/resolve/main/weights', '/cdn']);
});

test('downloads that race all succeed, over a cut file and an abandoned draft', async () => {
  const { download, folder } = await startMirror((_request, response) => response.end(CONTENT));
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'weights'), 'the');
  await writeFile(join(folder, 'weights.draft-old'), 'the');
  await utimes(join(folder, 'weights.draft-old'), 0, 0);
  await Promise.all([download(), download(), download()]);
  expect(await readdir(folder)).toEqual(['weights']);
  expect(await readFile(join(folder, 'weights'), 'utf8')).toBe(CONTENT);
});

test.each<[string, RequestListener, RegExp, number?]>([
  ['a missing file', (_request, response) => response.writeHead(404).end(), /HTTP status 404/],
  ['other content', (_request, response) => response.end(CONTENT.toUpperCase()), /checksum/],
  ['a body that is too long', (_request, response) => response.write(CONTENT.repeat(2)), /longer than/],
  ['a stall', (_request, response) => response.write('the'), /Timeout/, 200],
])('names the cause and keeps nothing after %s', async (_name, listener, cause, stallMs) => {
  const { download, folder } = await startMirror(listener);
  await expect(download(stallMs)).rejects.toThrow(cause);
  expect(await readdir(folder)).toEqual([]);
});

test("says what the user's own model folder lacks, and downloads nothing", async () => {
  const { serve, settings } = await startMirror(() => {});
  await writeFile(join(settings.cacheDir, 'tokenizer.json'), '{}');
  await expect(ensureEmbeddingModel({ ...settings, embeddingModelDir: settings.cacheDir }, () => {})).rejects.toThrow(
    'lacks onnx/model_quantized.onnx, tokenizer_config.json',
  );
  expect(serve).not.toHaveBeenCalled();
});
