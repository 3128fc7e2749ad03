import { unescape as unescapeUrl } from 'node:querystring';
import { refuse } from '../../common/refuse.ts';
import type { PinnedFile } from '../../setup/download.ts';
import { modelIdOf, partsOf, startsModel } from '../gguf/names.ts';

const USUAL_QUANTIZATION = 'q4_k_m';
const MAX_NAMED = 30;
const PLAIN_PATH = /^\w[\w.+@ ()-]*(\/\w[\w.+@ ()-]*){0,2}$/;

/** A model on Hugging Face, as a user names it. */
export interface Source {
  repo: string;
  revision: string;
  /** At most one of these two says which of the repository's models is meant. */
  file?: string;
  quantization?: string;
}

/** Reads `OWNER/REPO`, `OWNER/REPO:QUANTIZATION`, `OWNER/REPO/FILE`, or the address of a page on the hub. */
export function readSource(text: string): Source {
  const [name = ''] = text
    .trim()
    .replace(/^(https?:\/\/)?(huggingface|hf)\.co\//i, '')
    .split(/[?#]/);
  const [, repo, revision = 'main', file, quantization] =
    /^(\w[\w.-]*\/\w[\w.-]*)(?:\/(?:blob|resolve|tree)\/(\w[\w.-]*))?(?:\/(.+\.gguf)|:([\w.-]+)|\/)?$/i.exec(name) ??
    [];
  if (!repo) refuse(422, 'Name the model as OWNER/REPO, OWNER/REPO:QUANTIZATION or OWNER/REPO/FILE.gguf.');
  return { repo, revision, file: file && unescapeUrl(file), quantization };
}

function chooseFirst({ repo, file, quantization }: Source, firsts: readonly string[]): string {
  const word = (quantization ?? USUAL_QUANTIZATION).toLowerCase();
  const has = (name: string): boolean => `-${modelIdOf(name)}-`.replaceAll('.', '-').includes(`-${word}-`);
  const isOnlyOne = firsts.length === 1 && !quantization;
  const matches = firsts.filter((name) => (file ? partsOf(name).includes(file) : isOnlyOne || has(name)));
  if (matches[0] && matches.length === 1) return matches[0];
  if (firsts.length === 0) refuse(422, `${repo} has no GGUF model. Look for a repository whose name ends in -GGUF.`);
  const choices = (matches.length > 0 ? matches : firsts).slice(0, MAX_NAMED).map((name) => `\n  ${repo}/${name}`);
  return refuse(
    422,
    `${repo} has ${matches.length > 0 ? 'several such models' : 'no such model'}. Name one of:${choices.join('')}`,
  );
}

/** The files of the model that is meant, first part first. Their names become paths here, so only plain ones count. */
export function chooseFiles(source: Source, listed: readonly PinnedFile[]): PinnedFile[] {
  const firsts = listed.map(({ name }) => name).filter((name) => PLAIN_PATH.test(name) && startsModel(name));
  return partsOf(chooseFirst(source, firsts)).map(
    (part) => listed.find(({ name }) => name === part) ?? refuse(422, `${source.repo} lacks the part ${part}.`),
  );
}
