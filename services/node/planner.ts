import { isDeepStrictEqual } from 'node:util';
import { inTurn } from '../../libs/common/in-turn.ts';
import { refuse } from '../../libs/common/refuse.ts';
import type { ConfigIssue } from '../../libs/config/issue.ts';
import { formatIssue } from '../../libs/config/load.ts';
import { loadNodeFiles, type NodeFiles, type NodeFilesResult } from '../../libs/config/node-files.ts';
import { Draft } from '../../libs/config-writer/draft.ts';
import { type Edit, refuseIfReadOnly } from '../../libs/config-writer/writer.ts';
import type { InstalledModel, Library, Shelf } from '../../libs/llama/gguf/library.ts';
import type { Machine } from '../../libs/llama/hardware/machine.ts';
import { type NodePlan, planNode } from '../../libs/llama/plan/plan.ts';

/** Keeps the plan in step with the node's files and model folders. Settings that bring a new fault are not taken. */
export class Planner {
  machine: Machine;
  files: NodeFiles;
  shelf: Shelf = { models: [], issues: [] };
  plan: NodePlan;
  readonly #configDir: string;
  readonly #library: Library;
  readonly #inTurn = inTurn();
  #refused: ConfigIssue[] = [];

  constructor(configDir: string, files: NodeFiles, library: Library, machine: Machine) {
    this.#configDir = configDir;
    this.#library = library;
    this.files = files;
    this.machine = machine;
    this.plan = planNode(files, [], machine);
  }

  get issues(): string[] {
    const refused = this.#refused.map((issue) => `${formatIssue(issue)} (the last good settings stay in use)`);
    return [...refused, ...this.plan.faults.map(formatIssue), ...this.shelf.issues, ...this.plan.warnings];
  }

  installed(id: string): InstalledModel {
    return this.shelf.models.find((model) => model.id === id) ?? refuse(404, 'The node has no model with that id.');
  }

  survey(): Promise<void> {
    return this.#inTurn(() => this.#survey());
  }

  /** Writes to the configuration folder, unless the result would be refused. */
  change(edit: Edit<void>): Promise<void> {
    return this.#inTurn(async () => {
      await this.#survey();
      const draft = new Draft(this.#configDir);
      await edit(draft);
      const faults = this.#newFaults(await loadNodeFiles(this.#configDir, draft.texts()));
      if (faults.length > 0) refuse(422, faults.map(formatIssue).join('\n'));
      await draft.commit().catch(refuseIfReadOnly);
      await this.#survey();
    });
  }

  async #survey(): Promise<void> {
    const [shelf, loaded] = await Promise.all([this.#library.scan(), loadNodeFiles(this.#configDir)]);
    this.shelf = shelf;
    this.plan = planNode(this.files, shelf.models, this.machine);
    this.#refused = this.#newFaults(loaded);
    if (!loaded.files || this.#refused.length > 0 || isDeepStrictEqual(loaded.files, this.files)) return;
    this.files = loaded.files;
    this.plan = planNode(this.files, shelf.models, this.machine);
  }

  #newFaults({ files, errors }: NodeFilesResult): ConfigIssue[] {
    if (!files || isDeepStrictEqual(files, this.files)) return errors;
    const known = new Set(this.plan.faults.map(formatIssue));
    return planNode(files, this.shelf.models, this.machine).faults.filter((fault) => !known.has(formatIssue(fault)));
  }
}
