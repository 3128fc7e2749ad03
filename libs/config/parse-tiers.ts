import { z } from 'zod';
import { parseBayes } from '../routing/tiers/bayes.ts';
import { readLabelled } from '../routing/tiers/labelled.ts';
import { mayHangElsewhere } from '../routing/tiers/pattern.ts';
import { SHIPPED_SPEC } from '../routing/tiers/shipped.ts';
import { parseJson, patternsOf, readSpec, type TierConfig, withOverlay } from '../routing/tiers/spec.ts';
import type { FieldPath } from './issue.ts';
import { parseYaml } from './parse-yaml.ts';
import { FileReport } from './report.ts';
import type { Spec } from './schemas/router.ts';

export const TIER_FILES = ['router.json', 'router.local.json', 'classifier.model', 'tier-examples.tsv'] as const;

type TierFile = (typeof TIER_FILES)[number];
export type TierReports = Record<TierFile, FileReport>;

const MAX_EXAMPLES = 20_000;

function valueAt(json: unknown, path: FieldPath): unknown {
  return path.reduce((value, step) => (value as Record<PropertyKey, unknown> | undefined)?.[step], json);
}

/** Reads a spec, or an overlay of `base`. */
function parseSpec(text: string, base: Spec | undefined, report: FileReport): Spec | undefined {
  const { json, fault, line } = parseJson(text);
  if (fault) return void report.error(fault, line);
  // JSON.parse knows no lines, and the YAML parser's own complaints about valid JSON are of no account.
  const lines = new FileReport('');
  parseYaml(text, z.unknown(), {}, lines);
  report.lineOf = lines.lineOf;

  const { spec, faults } = readSpec(base ? withOverlay(base, json) : json);
  for (const found of faults) report.error(found);
  for (const [path, source] of spec ? patternsOf(spec) : []) {
    if (valueAt(json, path) !== source || !mayHangElsewhere(source)) continue;
    const cause = 'a repeated group that can match in many ways is safe here, but can hang a backtracking engine';
    report.warn({ path, cause, fix: 'simplify it if other programs read this file' });
  }
  return spec;
}

/** Undefined if the folder has none of these files, or if they have errors. */
export function parseTiers(texts: Partial<Record<TierFile, string>>, reports: TierReports): TierConfig | undefined {
  if (TIER_FILES.every((file) => texts[file] === undefined)) return undefined;
  const { 'router.local.json': overlay, 'classifier.model': model } = texts;
  let spec = parseSpec(texts['router.json'] ?? JSON.stringify(SHIPPED_SPEC), undefined, reports['router.json']);
  if (spec && overlay !== undefined) spec = parseSpec(overlay, spec, reports['router.local.json']);
  if (!spec) return undefined;

  const { rows, faults } = readLabelled(texts['tier-examples.tsv'] ?? '', Object.keys(spec.tiers));
  for (const fault of faults) reports['tier-examples.tsv'].error(fault, fault.line);
  if (rows.length > MAX_EXAMPLES) {
    reports['tier-examples.tsv'].error({ path: [], cause: 'too many rows', fix: `keep at most ${MAX_EXAMPLES}` });
  }
  const { enabled, kind } = spec.classifier;
  const wantsModel = enabled && kind === 'bayes';
  const bayes = wantsModel && model !== undefined ? parseBayes(model) : undefined;
  if (wantsModel && !bayes) {
    const cause = `${model === undefined ? 'missing' : 'not a model of Turnout'}, so the gateway's tier classifier abstains`;
    reports['classifier.model'].warn({ path: [], cause, fix: 'write it with turnout train' });
  }
  return { spec, bayes, examples: rows.map(({ tier, task }) => ({ tier, task })) };
}
