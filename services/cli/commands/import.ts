import { Command } from 'commander';
import { stringify } from 'yaml';
import { convertLitellm } from '../../../libs/litellm/convert.ts';
import { readLitellmFile } from '../../../libs/litellm/read-file.ts';
import type { Note } from '../../../libs/litellm/section.ts';
import { addToConfig, type TargetFlags, withTargetOptions } from '../manage/add-to-config.ts';
import { show } from '../system/output.ts';

const listed = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];

const inWords = (notes: readonly Note[]): string[] => notes.map(({ where, what }) => `${where}: ${what}`);

async function importLitellm(path: string, flags: TargetFlags & { dryRun?: boolean }): Promise<void> {
  const { additions, lost, changed } = convertLitellm(await readLitellmFile(path), process.env);
  const { keys, ...settings } = additions;
  const empty = Object.keys({ ...settings.providers, ...settings.aliases }).length === 0;
  const { target, kept = [] } = flags.dryRun || empty ? { target: undefined } : await addToConfig(flags, additions);
  const counts = (['providers', 'profiles', 'aliases', 'clients'] as const).map(
    (kind) => `${kind}: ${Object.keys(settings[kind]).length}`,
  );
  const heading = target
    ? `Imported into ${target}. ${counts.join(', ')}.`
    : `${stringify(settings)}\nNothing is written.`;
  show(flags, { target, ...settings, keys: Object.keys(keys), kept, changed, lost }, () =>
    [
      empty ? 'No model could be carried, so nothing is written.' : heading,
      ...listed('Already there, and left as it was:', kept),
      ...listed('Carried, with a difference:', inWords(changed)),
      ...listed('Not carried:', inWords(lost)),
      ...(target ? ['', 'turnout check names any route that lacks a key or a price.'] : []),
    ].join('\n'),
  );
  if (empty) process.exitCode = 1;
}

export function command(): Command {
  const litellm = new Command('litellm')
    .description("add a LiteLLM proxy's models, aliases, fallbacks, limits and budgets")
    .argument('<file>', 'its config.yaml')
    .option('--dry-run', 'show what would be added')
    .option('--json', 'print JSON');
  return new Command('import')
    .description("convert another gateway's configuration")
    .addCommand(withTargetOptions(litellm).action(importLitellm));
}
