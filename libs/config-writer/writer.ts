import { hash } from 'node:crypto';
import { withFolderLock } from '../common/folder-lock.ts';
import { inTurn } from '../common/in-turn.ts';
import { refuse } from '../common/refuse.ts';
import type { Config } from '../config/config.ts';
import { errorCode, routerFolder } from '../config/folder.ts';
import { configStamp, formatIssue } from '../config/load.ts';
import { type Folders, loadWithPrices } from '../config/load-with-prices.ts';
import type { Log } from '../telemetry/log.ts';
import { Draft } from './draft.ts';

const READ_ONLY_CODES = ['EROFS', 'EACCES', 'EPERM', 'EBUSY'];

/** Drafts a change. Other changes wait for it, so slow work such as a call upstream belongs before it. */
export type Edit<T> = (draft: Draft) => Promise<T>;

export interface Publisher {
  /** The `configStamp` of the folder when it was last published. */
  readonly stamp: string;
  readonly inForce?: Config;
  /** Resolves once the folder, as it now is, has been published or refused. */
  publish(): Promise<void>;
}

const revisionOf = (stamp: string): string => hash('sha256', stamp).slice(0, 16);

export function refuseIfReadOnly(error: unknown): never {
  if (!READ_ONLY_CODES.includes(errorCode(error))) throw error;
  return refuse(409, `The folder is read-only (${errorCode(error)}). Change it at its source.`);
}

/** The one way to change the configuration folder. */
export class ConfigWriter {
  readonly #place: Folders;
  readonly #publisher: Publisher;
  readonly #log: Pick<Log, 'info'>;
  readonly #inTurn = inTurn();

  constructor(place: Folders, publisher: Publisher, log: Pick<Log, 'info'>) {
    this.#place = place;
    this.#publisher = publisher;
    this.#log = log;
  }

  /** Names the state of the files that the published configuration came from. */
  get revision(): string {
    return revisionOf(this.#publisher.stamp);
  }

  /**
   * Checks the whole folder as the edit would leave it, writes, and resolves once the result is published. `what` goes
   * in the log. Refused with 422 if the result is not valid, and with 409 if the folder is read-only, is not at
   * `revision`, or is edited meanwhile.
   */
  change<T>(what: string, edit: Edit<T>, revision?: string): Promise<T> {
    return this.#inTurn(async () => {
      const folder = await routerFolder(this.#place.configDir);
      const draft = new Draft(folder);
      const result = await withFolderLock(folder, () => this.#write(draft, edit, revision)).catch(refuseIfReadOnly);
      this.#log.info({ change: what, files: Object.keys(draft.texts()) }, 'the configuration is changed');
      await this.#publisher.publish();
      return result;
    });
  }

  async #write<T>(draft: Draft, edit: Edit<T>, revision: string | undefined): Promise<T> {
    const { configDir, keyFiles } = this.#place;
    const stamp = await configStamp(configDir, keyFiles);
    if (revision !== undefined && revision !== revisionOf(stamp)) {
      refuse(409, 'The configuration has changed since it was read. Read it again.');
    }
    const result = await edit(draft);
    const { errors } = await loadWithPrices(this.#place, draft.texts(), this.#publisher.inForce);
    if (errors.length > 0) refuse(422, errors.map(formatIssue).join('\n'));
    if ((await configStamp(configDir, keyFiles)) !== stamp) {
      refuse(409, 'The configuration folder was edited meanwhile. Try again.');
    }
    await draft.commit();
    return result;
  }
}
