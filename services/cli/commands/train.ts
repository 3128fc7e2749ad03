import { existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { Command } from 'commander';
import { bayesPath, readLabelledFile, readText, type SpecFiles } from '../../../libs/cascade/files.ts';
import { writeWhole } from '../../../libs/common/write-whole.ts';
import { trainBayes } from '../../../libs/routing/tiers/bayes.ts';
import { type LabelledRow, toCell } from '../../../libs/routing/tiers/labelled.ts';
import { specFilesOf } from '../tiers/decider.ts';
import { addSpecFlags, type SpecFlags, withUsageStatus } from '../tiers/flags.ts';

interface Flags extends SpecFlags {
  output?: string;
  append?: string;
}

const keyOf = ({ task }: LabelledRow): string => toCell(task).toLowerCase();
const isJudged = ({ source, split }: LabelledRow): boolean => (source ? source !== 'user' : split === 'judged');

/** One label for each task: the user's own before a judge's, and the later before the earlier. */
function distinct(rows: readonly LabelledRow[]): LabelledRow[] {
  const ordered = [...rows.filter(isJudged), ...rows.filter((row) => !isJudged(row))];
  return [...new Map(ordered.map((row) => [keyOf(row), row])).values()];
}

async function append(path: string, rows: readonly LabelledRow[], { spec }: SpecFiles): Promise<void> {
  const exists = existsSync(path);
  const present = new Set(exists ? readLabelledFile(path, spec).rows.map(keyOf) : []);
  const lines = rows
    .filter((row) => !present.has(keyOf(row)))
    .map((row) => `${isJudged(row) ? 'judged' : (row.split ?? 'user')}\t${row.tier}\t${toCell(row.task)}\n`);
  const lastLineIsOpen = exists && /[^\n]$/.test(readText(path).slice(-1));
  await appendFile(path, (lastLineIsOpen ? '\n' : '') + lines.join(''), { mode: 0o600 });
  console.log(`Added ${lines.length} of ${rows.length} labelled tasks to ${path}.`);
}

async function writeModel(path: string, rows: readonly LabelledRow[], { spec }: SpecFiles): Promise<void> {
  const model = trainBayes(rows);
  if (model.tiers.length < 2) throw new Error('A model needs labelled tasks of at least two tiers.');
  await writeWhole(path, `${JSON.stringify(model)}\n`, 0o600);
  const counts = model.tiers.map(({ tier, tasks }) => `${tasks} ${tier}`).join(', ');
  console.log(`Wrote ${path} from ${rows.length} labelled tasks: ${counts}.`);
  if (!spec.classifier.enabled || spec.classifier.kind !== 'bayes') {
    console.log('To use it, put "classifier": { "enabled": true, "kind": "bayes" } in router.local.json.');
  }
}

async function train(paths: string[], flags: Flags): Promise<void> {
  const files = await specFilesOf(flags);
  const read = paths.map((path) => readLabelledFile(path, files.spec));
  const skipped = read.reduce((total, file) => total + file.skipped, 0);
  if (skipped > 0) console.error(`Skipped ${skipped} logged rows that have no label from a judge or from you.`);
  const rows = distinct(read.flatMap((file) => file.rows));
  if (rows.length === 0) throw new Error("There are no labelled tasks. The router's own guesses do not count.");
  if (flags.append) await append(flags.append, rows, files);
  if (flags.output || !flags.append) await writeModel(flags.output ?? bayesPath(files), rows, files);
}

export function command(): Command {
  const command = addSpecFlags(new Command('train'))
    .description("learn tiers from a judge's labels and your own")
    .argument('<files...>', 'logs, evalsets, or rows of tier and task')
    .option('-o, --output <file>', "where to write the Naive Bayes model (default: the spec's classifier.model)")
    .option('--append <file>', 'add the labelled tasks to an evalset or to tier-examples.tsv, and write no model');
  return withUsageStatus(command, train);
}
