import { existsSync } from 'node:fs';
import { readFile, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../libs/common/if-missing.ts';
import { inTurn } from '../../libs/common/in-turn.ts';
import { refuse } from '../../libs/common/refuse.ts';
import { writeWhole } from '../../libs/common/write-whole.ts';
import { modelIdOf } from '../../libs/llama/gguf/names.ts';
import { fileUrl, hubHeaders, listFiles } from '../../libs/llama/hub/hub.ts';
import { chooseFiles, readSource, type Source } from '../../libs/llama/hub/source.ts';
import type { DownloadView } from '../../libs/llama/views.ts';
import { formatSize, type PinnedFile, reasonOf } from '../../libs/setup/download.ts';
import { bytesPresent, partialPath, resumeDownload } from '../../libs/setup/resume.ts';
import type { Manager } from './manager.ts';
import type { HubToken } from './token.ts';

/** The disk may hold Redis and the decision log too. */
const SPARE_BYTES = 500e6;

/** What is kept of a download across a restart. */
interface Order {
  source: Source;
  files: PinnedFile[];
}

interface Job extends Order {
  view: DownloadView;
  cancel: AbortController;
  /** Set once it has begun. */
  ended?: Promise<void>;
}

const isOpen = ({ view }: Job): boolean => view.state === 'queued' || view.state === 'running';

/** Downloads models into the node's first model folder, one at a time. */
export class Downloads {
  readonly #manager: Manager;
  readonly #token: HubToken;
  readonly #modelsDir: string;
  readonly #statePath: string;
  readonly #jobs = new Map<string, Job>();
  readonly #transfers = inTurn();
  readonly #bookkeeping = inTurn();

  constructor(manager: Manager, token: HubToken, modelsDir: string, statePath: string) {
    this.#manager = manager;
    this.#token = token;
    this.#modelsDir = modelsDir;
    this.#statePath = statePath;
  }

  /** Goes on with the downloads that were unfinished when the node stopped. */
  async resume(): Promise<void> {
    const orders: Order[] = await readFile(this.#statePath, 'utf8').then(JSON.parse, ifMissing([]));
    for (const order of orders) this.#begin(order);
  }

  list(): DownloadView[] {
    return [...this.#jobs.values()].map(({ view }) => view);
  }

  /** Asking again for a model that is on its way, or here, is no error, and mends damaged files. */
  async pull(name: string): Promise<DownloadView> {
    const source = readSource(name);
    const order = { source, files: chooseFiles(source, await listFiles(await this.#token.hub(), source)) };
    const [path = ''] = this.#pathsOf(order);
    const id = modelIdOf(path);
    return this.#bookkeeping(async () => {
      const open = [...this.#jobs.values()].filter(isOpen);
      const earlier = open.find(({ view }) => view.id === id);
      const installed = this.#manager.planner.shelf.models.find((model) => model.id === id);
      const [holder = path] = earlier ? this.#pathsOf(earlier) : (installed?.paths ?? []);
      if (holder !== path) refuse(409, `The id ${id} belongs to ${holder}. Remove or rename that first.`);
      if (earlier) return earlier.view;
      await this.#checkRoom([order, ...open]);
      const { view } = this.#begin(order);
      await this.#save();
      return view;
    });
  }

  /** Forgets a download, and deletes what there is of an unfinished one. */
  async cancel(id: string): Promise<void> {
    const job = this.#jobs.get(id) ?? refuse(404, 'The node has no download with that id.');
    job.cancel.abort();
    await job.ended;
    this.#jobs.delete(id);
    await this.#bookkeeping(() => this.#save());
    const paths = this.#pathsOf(job);
    const doomed = [...paths.map(partialPath), ...(existsSync(paths[0] ?? '') ? [] : paths)];
    await Promise.all(doomed.map((path) => rm(path, { force: true })));
  }

  async stop(): Promise<void> {
    for (const { cancel } of this.#jobs.values()) cancel.abort();
    await this.#transfers(async () => undefined);
  }

  #pathsOf({ source, files }: Order): string[] {
    return files.map(({ name }) => join(this.#modelsDir, source.repo, name));
  }

  async #checkRoom(orders: readonly Order[]): Promise<void> {
    const present = await Promise.all(orders.flatMap((order) => this.#pathsOf(order).map(bytesPresent)));
    const wanted = orders.flatMap(({ files }) => files);
    const neededBytes = wanted.reduce((sum, { bytes }, at) => sum + bytes - (present[at] ?? 0), 0);
    const { bavail, bsize } = await statfs(this.#modelsDir);
    if (neededBytes > 0 && neededBytes + SPARE_BYTES > bavail * bsize) {
      const needed = `${formatSize(neededBytes)} and ${formatSize(SPARE_BYTES)} to spare`;
      refuse(409, `${this.#modelsDir} has ${formatSize(bavail * bsize)} free, and downloads need ${needed}.`);
    }
  }

  #begin({ source, files }: Order): Job {
    const id = modelIdOf(files[0]?.name ?? '');
    const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
    const view: DownloadView = { id, repo: source.repo, state: 'queued', bytes, received_bytes: 0 };
    const job: Job = { source, files, view, cancel: new AbortController() };
    this.#jobs.set(id, job);
    this.#transfers(() => (job.ended = this.#run(job)));
    return job;
  }

  async #run(job: Job): Promise<void> {
    const { view, cancel } = job;
    if (cancel.signal.aborted) return;
    view.state = 'running';
    try {
      await this.#transfer(job);
      await this.#manager.change();
      const { models, issues } = this.#manager.planner.shelf;
      if (!models.some(({ id }) => id === view.id)) throw new Error(issues.find((text) => text.includes(view.repo)));
      view.state = 'done';
    } catch (error) {
      if (cancel.signal.aborted) return;
      Object.assign(view, { state: 'failed', error: reasonOf(error as Error) });
    }
    // If this fails, the next start finds the files whole.
    await this.#bookkeeping(() => this.#save()).catch(() => undefined);
  }

  /** The first part comes last, so that the model appears only when it is whole. */
  async #transfer({ source, files, view, cancel: { signal } }: Job): Promise<void> {
    const hub = await this.#token.hub();
    for (const file of files.toReversed()) {
      const path = join(this.#modelsDir, source.repo, file.name);
      const beforeBytes = view.received_bytes;
      const onProgress = (receivedBytes: number): void => {
        view.received_bytes = beforeBytes + receivedBytes;
      };
      const url = fileUrl(hub, source, file.name);
      await resumeDownload({ url, path, file, headers: hubHeaders(hub), signal, onProgress });
    }
  }

  /** A failed download is kept too, and tried again at the next start. */
  #save(): Promise<void> {
    const unfinished = [...this.#jobs.values()].filter(({ view }) => view.state !== 'done');
    return writeWhole(this.#statePath, JSON.stringify(unfinished.map(({ source, files }) => ({ source, files }))));
  }
}
