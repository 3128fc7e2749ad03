import { availableParallelism } from 'node:os';
import { pipeline } from 'node:stream/promises';
import { Command } from 'commander';
import { TierClassifier } from '../../../libs/cascade/tier-classifier.ts';
import type { Classifier } from '../../../libs/classify/classifier.ts';
import { type Labels, UNKNOWN_LABELS } from '../../../libs/classify/labels.ts';
import type { TextLine } from '../../../libs/classify/text-lines.ts';
import { readSettings } from '../../../libs/config/settings.ts';
import { tierConfigOf } from '../../../libs/config/tier-routes.ts';
import { linesIn, readConfig, tierOf, withClassifier } from '../offline.ts';

/** A thread takes a second to start and holds a copy of the model, so a file gets one for each so many of its lines. */
const LINES_PER_THREAD = 1000;
const MAX_THREADS = Math.min(availableParallelism(), 8);

interface Flags {
  config?: string;
  neighbors?: boolean;
  tier: boolean;
}

async function label(classifier: Classifier, texts: string[], flags: Flags): Promise<Labels[]> {
  if (!flags.neighbors) return classifier.classify(texts);
  return Promise.all(texts.map((text) => classifier.inspect(text)));
}

/** A bad line gets an answer too, so that the output still lines up with the input. */
function answer({ number, error }: TextLine, labels: Labels | undefined, tier?: string): string {
  if (error === undefined) return `${JSON.stringify({ ...labels, tier })}\n`;
  console.error(`Line ${number}: ${error}`);
  process.exitCode = 1;
  return `${JSON.stringify({ ...UNKNOWN_LABELS, tier: tier && 'unknown', error: `line ${number}: ${error}` })}\n`;
}

async function classify(file: string, flags: Flags): Promise<void> {
  const input = linesIn(file);
  const settings = readSettings(flags, process.env);
  const config = await readConfig(settings, flags);
  const tierClassifiers = Array.from(
    { length: MAX_THREADS },
    () => new TierClassifier(tierConfigOf(config), settings, console.error),
  );
  const tierOfLine = async ({ number, text }: TextLine): Promise<string> => {
    const threads = Math.min(MAX_THREADS, Math.ceil(number / LINES_PER_THREAD));
    return (await tierOf(text, config, tierClassifiers[number % threads] as TierClassifier)).tier;
  };

  async function* answers(classifier: Classifier): AsyncGenerator<string> {
    for await (const lines of input) {
      const texts = lines.map(({ text }) => text);
      const [labels, tiers] = await Promise.all([
        label(classifier, texts, flags),
        Promise.all(flags.tier ? lines.map(tierOfLine) : []),
      ]);
      const { error } = classifier.status();
      if (error) throw new Error(error);
      yield lines.map((line, index) => answer(line, labels[index], tiers[index])).join('');
    }
  }

  await withClassifier(settings, config, (classifier) =>
    pipeline(answers(classifier), process.stdout, { end: false }),
  ).finally(() => Promise.all(tierClassifiers.map((tiers) => tiers.close())));
}

export function command(): Command {
  return new Command('classify')
    .description('label each line of a JSONL file with its task, difficulty and tier')
    .argument('<file>', 'lines such as {"text": "..."}, or - for standard input')
    .option('--config <dir>', 'the configuration folder, for its examples and classifier settings')
    .option('--neighbors', 'show the nearest examples of each text')
    .option('--no-tier', 'leave out the tier, which takes most of the time')
    .action(classify);
}
