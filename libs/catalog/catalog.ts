import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { offThread } from '../common/off-thread.ts';
import { refuse } from '../common/refuse.ts';
import { requestText } from '../common/request-text.ts';
import { writeWhole } from '../common/write-whole.ts';
import { errorCode, routerFolder } from '../config/folder.ts';
import { downloadedCatalogPath } from '../config/load-with-prices.ts';
import { own } from '../config/own.ts';
import { type CatalogIndex, parseCatalog, reduceModels, withDownloaded } from '../config/parse-catalog.ts';
import { FileReport } from '../config/report.ts';
import type { CatalogModels } from '../config/schemas/catalog.ts';
import type { Settings } from '../config/settings.ts';
import { BUILT_IN_MODELS } from '../pricing/built-in.ts';
import { causeOf } from '../telemetry/log.ts';
import { digestCatalog } from './digest.ts';

type Place = Pick<Settings, 'configDir' | 'dataDir' | 'modelsDevUrl'>;

const readOrEmpty = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');

/** Every price that Turnout knows of: the built-in table, under catalog.json, under the last download. */
export class Catalog {
  /** Why the last download failed, if it did. */
  fault: string | undefined;
  readonly #place: Place;

  constructor(place: Place) {
    this.#place = place;
  }

  async fetchedAt(): Promise<Date | undefined> {
    return (await stat(downloadedCatalogPath(this.#place.dataDir)).catch(() => undefined))?.mtime;
  }

  async providers(): Promise<{ id: string; name?: string; api?: string; models: number }[]> {
    const index = await this.#index();
    return [...new Set([...Object.keys(BUILT_IN_MODELS), ...Object.keys(index)])].sort().map((id) => {
      const { models, ...facts } = own(index, id) ?? {};
      return { id, ...facts, models: Object.keys({ ...own(BUILT_IN_MODELS, id), ...models }).length };
    });
  }

  async models(id: string): Promise<CatalogModels | undefined> {
    const listed = own(await this.#index(), id)?.models;
    const builtIn = own(BUILT_IN_MODELS, id);
    return listed ? { ...builtIn, ...reduceModels(id, listed, new FileReport('')) } : builtIn;
  }

  /** A download that fails or looks broken changes nothing. */
  async refresh(): Promise<void> {
    const url = this.#place.modelsDevUrl ?? refuse(409, 'Downloads are off: TURNOUT_MODELS_DEV_URL is "off".');
    try {
      await this.#download(url);
      this.fault = undefined;
    } catch (error) {
      this.fault = `The prices stay as they were. ${causeOf(error)}`;
      refuse(502, this.fault);
    }
  }

  async #download(url: string): Promise<void> {
    const { status, text } = await requestText(url, { redirect: 'follow' });
    if (status !== 200) throw new Error(`${new URL(url).origin} answered ${status}.`);
    const path = downloadedCatalogPath(this.#place.dataDir);
    const known = Object.keys(await this.#index());
    const previous = parseCatalog(await readOrEmpty(path), new FileReport(''));
    const digest = await offThread(text.length, 'libs/catalog/digest', digestCatalog, text, known, previous);
    if ('fault' in digest) throw new Error(`The download is refused: ${digest.fault}.`);
    await writeWhole(path, digest.text).catch((error) => {
      throw new Error(`Cannot write ${path} (${errorCode(error)}).`);
    });
  }

  async #index(): Promise<CatalogIndex> {
    const { configDir, dataDir } = this.#place;
    const text = await readOrEmpty(join(await routerFolder(configDir), 'catalog.json'));
    return withDownloaded(parseCatalog(text, new FileReport('')), await readOrEmpty(downloadedCatalogPath(dataDir)));
  }
}
