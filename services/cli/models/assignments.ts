import { parseDocument } from 'yaml';

export type Fields = Record<string, unknown>;

const LISTS = ['gpus', 'tensor_split', 'speculative.types'];
/** In these, a number is a word too. */
const TEXTS = ['args', 'speculative.draft_model', 'reasoning.value'];

function assigned(fields: Fields, [name = '', ...rest]: string[], value: unknown): Fields {
  const inner = Object.hasOwn(fields, name) ? (fields[name] as Fields) : {};
  return { ...fields, [name]: rest.length > 0 ? assigned(inner, rest, value) : value };
}

/** A value is YAML, but a list needs no brackets, which some shells take for a pattern. */
function readValue(path: string, text: string): unknown {
  if (text === '') return undefined;
  const isBare = !text.startsWith('[');
  if (path === 'args' && isBare) return text.split(/\s+/);
  const schema = TEXTS.includes(path) ? 'failsafe' : 'core';
  const document = parseDocument(LISTS.includes(path) && isBare ? `[${text}]` : text, { schema, prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new Error(`${path}: its value cannot be read. ${error.message}.`);
  return document.toJS() ?? undefined;
}

/** Applies words such as `kv_cache.type_k=q8_0`. An empty value removes its field. */
export function withAssignments(fields: Fields, words: readonly string[]): Fields {
  return words.reduce((result, word) => {
    const [, path, value = ''] = /^([\w.]+)=(.*)$/s.exec(word) ?? [];
    if (!path) throw new Error('Write each setting as FIELD=VALUE, such as parallel=2 or gpus=0,1.');
    return assigned(result, path.split('.'), readValue(path, value.trim()));
  }, fields);
}
