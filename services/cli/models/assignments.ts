import { parseDocument } from 'yaml';
import type { Fields } from '../../../libs/config-writer/merge-patch.ts';
import { joined, patchAt } from '../manage/options.ts';

const LISTS = ['gpus', 'tensor_split', 'speculative.types'];
/** In these, a number is a word too. */
const TEXTS = ['args', 'speculative.draft_model', 'reasoning.value'];

/** A value is YAML, but a list needs no brackets, which some shells take for a pattern. */
function readValue(path: string, text: string): unknown {
  if (text === '') return null;
  const isBare = !text.startsWith('[');
  if (path === 'args' && isBare) return text.split(/\s+/);
  const schema = TEXTS.includes(path) ? 'failsafe' : 'core';
  const document = parseDocument(LISTS.includes(path) && isBare ? `[${text}]` : text, { schema, prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new Error(`${path}: its value cannot be read. ${error.message}.`);
  return document.toJS();
}

/** The merge patch for words such as `kv_cache.type_k=q8_0`. An empty value removes its field. */
export function readAssignments(words: readonly string[]): Fields {
  const patches = words.map((word) => {
    const [, path, value = ''] = /^([\w.]+)=(.*)$/s.exec(word) ?? [];
    if (!path) throw new Error('Write each setting as FIELD=VALUE, such as parallel=2 or gpus=0,1.');
    return patchAt(path, readValue(path, value.trim()));
  });
  return joined(patches);
}
