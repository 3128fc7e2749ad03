import type { BooksApi, BooksOptions } from '../../libs/accounts/worker.ts';
import { packagePath } from '../../libs/common/package-path.ts';
import { Routine } from '../../libs/common/routine.ts';
import { Thread } from '../../libs/common/thread.ts';
import { LedgerStore } from '../../libs/fleet/ledger-store.ts';
import type { Host } from '../../libs/host/host.ts';
import { pruneTierLabels } from '../../libs/records/tier-labels.ts';
import { importUsage } from '../../libs/records/usage-file.ts';
import { warner } from '../../libs/telemetry/log.ts';

const PASS_MS = 1000;
const PRUNE_MS = 60_000;

/** Keeps the data folder in order and answers questions about it, in a thread, so that requests never wait for it. */
export class Bookkeeper {
  readonly #options: BooksOptions;
  readonly #routines: Routine[];
  #thread: Thread<BooksApi> | undefined;
  #stopping = false;

  private constructor({ settings, log, fleet }: Host) {
    const pruneLabels = async (): Promise<void> => {
      const config = fleet.link.config.current;
      if (config && !config.standIn) await pruneTierLabels(settings.dataDir, config.calibration.keep_days);
    };
    this.#options = { dataDir: settings.dataDir, archiveBytes: settings.decisionArchiveBytes };
    this.#routines = [
      new Routine(PASS_MS, () => this.books.call('sum'), warner(log, 'cannot update the records in the data folder')),
      new Routine(PASS_MS, () => this.books.call('count', this.#stopping), warner(log, 'cannot update the accounts')),
      new Routine(PRUNE_MS, pruneLabels, warner(log, 'cannot remove old tier labels')),
    ];
    for (const routine of this.#routines) routine.run();
  }

  static async start(host: Host): Promise<Bookkeeper> {
    const { dataDir, configDir } = host.settings;
    const source = await importUsage(dataDir, configDir);
    if (source) {
      await new LedgerStore(host.fleet.link.store, dataDir).restore();
      host.log.info({ source }, 'earlier spend is imported');
    }
    return new Bookkeeper(host);
  }

  /** A thread that has died is started again. */
  get books(): Thread<BooksApi> {
    this.#thread ??= new Thread(packagePath('dist/libs/accounts/worker.js'), this.#options, () => {
      this.#thread = undefined;
    });
    return this.#thread;
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    for (const routine of this.#routines) {
      await routine.run();
      await routine.stop();
    }
    await this.#thread?.close();
  }
}
