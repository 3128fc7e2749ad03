import type { Example } from '../classify/labels.ts';
import { type FileReport, MAX_ISSUES } from './report.ts';
import { schemaFaults } from './schema-faults.ts';
import { exampleSchema, MAX_EXAMPLES } from './schemas/examples.ts';

function parseLine(text: string, line: number, report: FileReport): Example | undefined {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    report.error(
      { path: [], cause: 'not valid JSON', fix: 'write one whole object on each line, with straight double quotes' },
      line,
    );
    return undefined;
  }
  const result = exampleSchema.safeParse(data, { reportInput: true });
  for (const fault of schemaFaults(exampleSchema, result.error?.issues ?? [])) report.error(fault, line);
  return result.data;
}

export function parseExamples(text: string, report: FileReport): Example[] {
  const examples: Example[] = [];
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.trim();
    if (line === '' || line.startsWith('#')) continue;
    if (examples.length === MAX_EXAMPLES) {
      report.error({ path: [], cause: `more than ${MAX_EXAMPLES} examples`, fix: 'remove some' }, index + 1);
      break;
    }
    const example = parseLine(line, index + 1, report);
    if (example) examples.push(example);
    if (report.errors.length === MAX_ISSUES) break;
  }
  return examples;
}
