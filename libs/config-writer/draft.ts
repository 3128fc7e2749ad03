import { isUtf8 } from 'node:buffer';
import { readFile, realpath, rm, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { ifMissing } from '../common/if-missing.ts';
import { offThread } from '../common/off-thread.ts';
import { refuse } from '../common/refuse.ts';
import { writeWhole } from '../common/write-whole.ts';
import { readYaml, rewriteYaml } from './rewrite-yaml.ts';

const YAML_MODULE = 'libs/config-writer/rewrite-yaml';
const SECRET_MODE = 0o600;

/** Undefined stands for a file that does not exist. */
type Content = string | undefined;

interface Entry {
  found: Content;
  wanted: Content;
  secret?: boolean;
}

/** Changes to files that are not yet made. A file's name is relative to the router's folder, or absolute. */
export class Draft {
  readonly #folder: string;
  readonly #entries = new Map<string, Entry>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async read(file: string): Promise<Content> {
    return (await this.#entry(file)).wanted;
  }

  /** Replaces a file, or with undefined deletes it. */
  async put(file: string, text: Content): Promise<void> {
    (await this.#entry(file)).wanted = text;
  }

  /** As `put`, for a key, which only its owner may read. */
  async putSecret(file: string, key: Content): Promise<void> {
    Object.assign(await this.#entry(file), { wanted: key && `${key}\n`, secret: true });
  }

  /**
   * Changes the data of a YAML or JSON file. `revise` gets it as it is written, unchecked and with no defaults, or
   * `empty`, and returns what it is to be.
   */
  async edit<T>(file: string, empty: T, revise: (data: T) => T): Promise<void> {
    const text = (await this.read(file)) ?? '';
    let before: unknown;
    try {
      before = await offThread(text.length, YAML_MODULE, readYaml, text);
    } catch {
      refuse(409, `${file} cannot be parsed, so it is left alone. \`turnout check\` names the line.`);
    }
    // Through JSON, so that the places which share an anchor get a copy each.
    const data = revise(JSON.parse(JSON.stringify(before ?? empty)));
    if (JSON.stringify(data) === JSON.stringify(before ?? empty)) return;
    await this.put(
      file,
      file.endsWith('.json')
        ? `${JSON.stringify(data, null, 2)}\n`
        : await offThread(text.length, YAML_MODULE, rewriteYaml, text, before, data),
    );
  }

  /** The new text of each file that changes. */
  texts(): Record<string, string> {
    return Object.fromEntries(this.#changed().map(([file, { wanted }]) => [file, wanted ?? '']));
  }

  /** Writes the files in the order that they were first touched. If one fails, those before it are put back. */
  async commit(): Promise<void> {
    for (const [file, { found }] of this.#entries) {
      if ((await this.#onDisk(file)) !== found) refuse(409, `${file} was edited meanwhile. Try again.`);
    }
    const written: [string, Entry][] = [];
    try {
      for (const [file, entry] of this.#changed()) {
        await this.#write(file, entry.wanted, entry.secret);
        written.push([file, entry]);
      }
    } catch (error) {
      for (const [file, { found, secret }] of written.reverse()) await this.#write(file, found, secret);
      throw error;
    }
  }

  #changed(): [string, Entry][] {
    return [...this.#entries].filter(([, { found, wanted }]) => found !== wanted);
  }

  async #entry(file: string): Promise<Entry> {
    let entry = this.#entries.get(file);
    if (!entry) {
      const found = await this.#onDisk(file);
      entry = { found, wanted: found };
      this.#entries.set(file, entry);
    }
    return entry;
  }

  async #onDisk(file: string): Promise<Content> {
    const bytes = await readFile(resolve(this.#folder, file)).catch(ifMissing(undefined));
    if (bytes && !isUtf8(bytes)) refuse(409, `${file} is not UTF-8 text, so it is left alone.`);
    return bytes?.toString();
  }

  /** A link stays a link, and a file keeps its permissions. */
  async #write(file: string, text: Content, secret?: boolean): Promise<void> {
    const named = resolve(this.#folder, file);
    if (text === undefined) return rm(named, { force: true });
    const path = await realpath(named).catch(ifMissing(named));
    const mode = (await stat(path).catch(ifMissing(undefined)))?.mode;
    await writeWhole(path, text, secret ? SECRET_MODE : mode);
  }
}
