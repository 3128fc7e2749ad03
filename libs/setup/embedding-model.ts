import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { type DownloadSettings, downloadModel, type PinnedModel } from './download.ts';
import type { Report } from './report.ts';

const EMBEDDING_MODEL: PinnedModel = {
  repo: 'Xenova/all-MiniLM-L6-v2',
  files: [
    {
      name: 'onnx/model_quantized.onnx',
      bytes: 22_972_370,
      sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
    },
    {
      name: 'tokenizer.json',
      bytes: 711_661,
      sha256: 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
    },
    {
      name: 'tokenizer_config.json',
      bytes: 366,
      sha256: '9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3',
    },
  ],
};

/** The folder that holds the embedding model: the one that the user named, else a download in the cache. */
export async function ensureEmbeddingModel(
  settings: DownloadSettings & Pick<Settings, 'embeddingModelDir'>,
  report: Report,
): Promise<string> {
  const folder = settings.embeddingModelDir;
  if (!folder) return downloadModel(EMBEDDING_MODEL, settings, report);

  const missing = EMBEDDING_MODEL.files.map(({ name }) => name).filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) {
    throw new Error(
      `The embedding model's folder ${folder} lacks ${missing.join(', ')}. ` +
        `Lay it out like huggingface.co/${EMBEDDING_MODEL.repo}.`,
    );
  }
  return folder;
}
