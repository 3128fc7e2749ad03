import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Routine } from '../../libs/common/routine.ts';
import { writeWhole } from '../../libs/common/write-whole.ts';
import type { Edit } from '../../libs/config-writer/writer.ts';
import type { Link } from '../../libs/fleet/link.ts';
import type { ManagedServer } from '../../libs/host/managed-server.ts';
import type { NodePlan } from '../../libs/llama/plan/plan.ts';
import { causeOf, type Log, warner } from '../../libs/telemetry/log.ts';
import { Floor } from './floor.ts';
import type { Planner } from './planner.ts';
import type { Swap } from './swap.ts';

const SURVEY_MS = 2_000;
/** After this, a change is answered as `applying`. */
const PATIENCE_MS = 20_000;

export interface Changed {
  config_changed: boolean;
  backend_changed: boolean;
}

/** Differs between two plans exactly when going from one to the other needs a restart. */
const commandsOf = ({ models }: NodePlan): string => JSON.stringify(models.map(({ args, stamp }) => [args, stamp]));
const offersOf = ({ models }: NodePlan): string =>
  JSON.stringify(
    models.map(({ served }) => served),
    null,
    2,
  );

/** Makes llama-swap run what the planner plans. */
export class Manager {
  readonly managed: ManagedServer = { models: [], paused: false };
  readonly floor: Floor;
  readonly planner: Planner;
  readonly swap: Swap;
  readonly #folder: string;
  readonly #log: Log;
  readonly #stopping = new AbortController();
  readonly #surveys: Routine;
  readonly #applies: Routine;
  #running: string | undefined;
  #offered: string | undefined;
  #failure: string | undefined;
  #loadFailures: string[] = [];
  #logged: string[] = [];

  constructor(planner: Planner, swap: Swap, folder: string, { presence, log }: Link) {
    this.floor = new Floor(this.managed, presence);
    this.planner = planner;
    this.swap = swap;
    this.#folder = folder;
    this.#log = log;
    this.#surveys = new Routine(SURVEY_MS, () => this.#survey(), warner(log, "cannot read the node's files"));
    const warn = warner(log, "cannot apply the node's settings");
    this.#applies = new Routine(
      SURVEY_MS,
      () => this.#apply(),
      (error) => {
        this.#failure = `llama-swap cannot be started: ${causeOf(error)}`;
        if (!this.#stopping.signal.aborted) warn(error);
      },
    );
  }

  get issues(): string[] {
    return [...(this.#failure ? [this.#failure] : []), ...this.#loadFailures, ...this.planner.issues];
  }

  get applying(): boolean {
    return commandsOf(this.planner.plan) !== this.#running;
  }

  async start(): Promise<void> {
    await this.#surveys.run();
    await this.#applies.run();
    if (this.#failure) throw new Error(this.#failure);
  }

  /** Makes an edit, or with none reads the files again, and waits a while for the node to run on the result. */
  async change(edit?: Edit<void>): Promise<Changed> {
    const before = this.planner.plan;
    await (edit ? this.planner.change(edit) : this.planner.survey());
    const after = this.planner.plan;
    await Promise.race([this.#applies.run(), delay(PATIENCE_MS, undefined, { ref: false })]);
    return {
      config_changed: commandsOf(before) !== commandsOf(after),
      backend_changed: before.hardware.backend !== after.hardware.backend,
    };
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#surveys.stop(), this.#applies.stop()]);
    await this.swap.stop();
  }

  async #survey(): Promise<void> {
    await this.planner.survey();
    const running = this.#running;
    const loadFailures = await this.swap.loadFailures();
    if (running === this.#running) this.#loadFailures = loadFailures;
    const issues = [...this.#loadFailures, ...this.planner.issues];
    for (const issue of issues) if (!this.#logged.includes(issue)) this.#log.warn({ issue }, 'the node has an issue');
    this.#logged = issues;
  }

  async #apply(): Promise<void> {
    if (!this.applying) return this.#offer(this.planner.plan);
    await this.floor.take(this.#stopping.signal, async () => {
      // Read after the drain, so that changes made during it share one restart.
      const { plan } = this.planner;
      this.#running = undefined;
      await this.swap.run(plan.models);
      this.#running = commandsOf(plan);
      this.#failure = undefined;
      this.#loadFailures = [];
      await this.#offer(plan);
      this.#log.info({ models: plan.models.length, ...plan.hardware }, "the node's settings are applied");
    });
  }

  async #offer(plan: NodePlan): Promise<void> {
    if (offersOf(plan) === this.#offered) return;
    this.managed.models = plan.models.map(({ served }) => served);
    await this.managed.executor?.refresh();
    await writeWhole(join(this.#folder, 'models.json'), `${offersOf(plan)}\n`);
    this.#offered = offersOf(plan);
  }
}
