import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { errorCode } from '../config/folder.ts';
import { syntaxFault } from '../config/yaml-syntax.ts';
import { type Fields, isFields } from '../config-writer/merge-patch.ts';

const MAX_FILE_MIB = 8;

async function readOne(path: string): Promise<Fields> {
  let text: string;
  try {
    if ((await stat(path)).size > MAX_FILE_MIB * 2 ** 20)
      throw Object.assign(new Error(), { code: `over ${MAX_FILE_MIB} MiB` });
    text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new Error(`Cannot read ${path} (${error instanceof TypeError ? 'it is not UTF-8 text' : errorCode(error)}).`);
  }
  // As in LiteLLM, the last of two fields of one name counts.
  const document = parseDocument(text, { merge: true, stringKeys: true, uniqueKeys: false, prettyErrors: false });
  const fault = syntaxFault(document, text);
  if (fault) throw new Error(`${path}:${text.slice(0, fault.offset).split('\n').length}: ${fault.words.join('; ')}`);
  const data: unknown = document.toJS({ maxAliasCount: 10_000 });
  if (!isFields(data)) throw new Error(`${path} holds no map of settings.`);
  return data;
}

/** A LiteLLM config.yaml with the files that it includes. Their lists are joined, and their other settings win. */
export async function readLitellmFile(path: string): Promise<Fields> {
  const { include = [], ...file } = await readOne(path);
  for (const name of [include ?? []].flat()) {
    for (const [field, value] of Object.entries(await readOne(resolve(dirname(path), String(name))))) {
      const found = file[field];
      file[field] = Array.isArray(found) && Array.isArray(value) ? [...found, ...value] : value;
    }
  }
  if (!Array.isArray(file.model_list))
    throw new Error(`${path} has no model_list. Is it a LiteLLM proxy's config.yaml?`);
  return file;
}
