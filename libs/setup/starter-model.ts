import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeWhole } from '../common/write-whole.ts';
import { type DownloadSettings, downloadModel, type PinnedModel } from './download.ts';
import type { Report } from './report.ts';

const WEIGHTS = 'model.safetensors';

const STARTER_MODEL: PinnedModel = {
  repo: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  files: [
    { name: 'config.json', bytes: 861, sha256: '8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a' },
    {
      name: 'tokenizer.json',
      bytes: 2_104_556,
      sha256: '9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c',
    },
    { name: WEIGHTS, bytes: 269_060_552, sha256: '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c' },
  ],
};

/** The path of the starter model's GGUF file, which is downloaded and converted once for each user. */
export async function ensureStarterModel(settings: DownloadSettings, report: Report): Promise<string> {
  // A change to the conversion needs a new name, or caches keep the old result.
  const gguf = join(settings.cacheDir, 'models', 'SmolLM2-135M-Instruct-Q8_0.gguf');
  if (existsSync(gguf)) return gguf;

  const folder = await downloadModel(STARTER_MODEL, settings, report);
  report('Converting the starter model to GGUF');
  const { convertToGguf } = await import('../llama/starter/convert.ts');
  try {
    await writeWhole(gguf, convertToGguf(folder));
  } catch (error) {
    // A process that finished first has taken the weights away.
    if (!existsSync(gguf)) throw error;
  }
  await rm(join(folder, WEIGHTS), { force: true });
  return gguf;
}
