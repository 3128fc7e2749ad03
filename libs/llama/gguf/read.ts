import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { type GGUFTensorInfo, gguf } from '@huggingface/gguf';
import { factsOf, type Metadata, type ModelFacts, type Tensor } from './facts.ts';

const DEFAULT_ALIGNMENT_BYTES = 32;

const elementsOf = ({ shape }: GGUFTensorInfo): number => shape.reduce((count, size) => count * Number(size), 1);

/** A header gives no tensor's size, so the last one's is judged by an earlier one of its type. */
function isCutShort(infos: readonly GGUFTensorInfo[], tensors: readonly Tensor[], paddingBytes: number): boolean {
  const last = infos.at(-1);
  if (!last) return false;
  const at = infos.findIndex(({ dtype }) => dtype === last.dtype);
  const bytesPerElement = ((tensors[at]?.bytes ?? 0) - paddingBytes) / elementsOf(infos[at] ?? last);
  return (tensors.at(-1)?.bytes ?? 0) <= Math.max(0, bytesPerElement * elementsOf(last));
}

async function readPart(path: string): Promise<{ metadata: Metadata; tensors: Tensor[] }> {
  const { size } = await stat(path);
  const {
    metadata: stated,
    tensorInfos,
    tensorDataOffset,
  } = await gguf(path, { allowLocalFile: true }).catch((error) => {
    throw new Error(`${basename(path)} cannot be read as GGUF (${error.code ?? error.message})`);
  });
  const metadata: Metadata = { ...stated };
  const dataBytes = size - Number(tensorDataOffset);
  const infos = tensorInfos.toSorted((a, b) => Number(a.offset - b.offset));
  const tensors = infos.map(({ name, offset }, at) => ({
    name,
    bytes: Number(infos[at + 1]?.offset ?? dataBytes) - Number(offset),
  }));
  const paddingBytes = Number(metadata['general.alignment'] ?? DEFAULT_ALIGNMENT_BYTES);
  if (isCutShort(infos, tensors, paddingBytes)) throw new Error(`${basename(path)} is cut short`);
  return { metadata, tensors };
}

/** Reads the headers of a model's files. The first has the metadata, and each has tensors of its own. */
export async function readFacts(paths: readonly string[]): Promise<ModelFacts> {
  const parts = [];
  for (const path of paths) parts.push(await readPart(path));
  return factsOf(
    parts[0]?.metadata ?? {},
    parts.flatMap(({ tensors }) => tensors),
  );
}
