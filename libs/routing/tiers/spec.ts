import schema from '../../../config/schemas/router.schema.json' with { type: 'json' };
import { type Fault, type FieldPath, shown } from '../../config/issue.ts';
import { own } from '../../config/own.ts';
import type { Spec } from '../../config/schemas/router.ts';
import { didYouMean } from '../../config/suggest.ts';
import { isObject } from '../../protocol/json/values.ts';
import type { BayesModel } from './bayes.ts';
import { conform, type Shape } from './conform.ts';
import type { Labelled } from './labelled.ts';
import { compilePattern } from './pattern.ts';

const MAX_TIERS = 32;

type Field = [path: FieldPath, value: string | undefined];

/** All that the cascade is configured with. Plain JSON. */
export interface TierConfig {
  /** With the overlay merged in. */
  spec: Spec;
  bayes?: BayesModel;
  /** The user's own, for the embedding classifier. */
  examples: Labelled[];
}

function merge(base: unknown, overlay: unknown): unknown {
  if (!isObject(base) || !isObject(overlay)) return overlay;
  const merged = Object.entries(overlay).map(([name, value]) => [name, merge(own(base, name), value)]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Maps merge and everything else is replaced, except that the overlay's rules go before the spec's. */
export function withOverlay(spec: Spec, overlay: unknown): unknown {
  if (!isObject(overlay) || !Array.isArray(overlay.rules)) return merge(spec, overlay);
  return merge(spec, { ...overlay, rules: [...overlay.rules, ...spec.rules] });
}

export function patternsOf({ rules, domains }: Spec): [path: FieldPath, source: string][] {
  const fields: Field[] = [
    ...rules.map(({ pattern }, at): Field => [['rules', at, 'pattern'], pattern]),
    ...rules.map(({ unless }, at): Field => [['rules', at, 'unless'], unless]),
    ...domains.map(({ pattern }, at): Field => [['domains', at, 'pattern'], pattern]),
  ];
  return fields.flatMap(([path, source]) => (source ? [[path, source]] : []));
}

function tierFields(spec: Spec): Field[] {
  return [
    [['default'], spec.default],
    [['clamps', 'floor'], spec.clamps.floor],
    [['clamps', 'ceiling'], spec.clamps.ceiling],
    [['budget', 'cap_ceiling'], spec.budget.cap_ceiling],
    ...spec.clamps.allow.map((tier, at): Field => [['clamps', 'allow', at], tier]),
    ...spec.rules.map(({ tier }, at): Field => [['rules', at, 'tier'], tier]),
    ...spec.length_rules.map(({ at_least }, at): Field => [['length_rules', at, 'at_least'], at_least]),
    ...Object.entries(spec.domain_floors).map(([domain, tier]): Field => [['domain_floors', domain], tier]),
    ...Object.entries(spec.profiles).flatMap(([profile, tiers]) =>
      Object.keys(tiers).map((tier): Field => [['profiles', profile, tier], tier]),
    ),
  ];
}

function unknownNames(noun: string, fields: readonly Field[], known: readonly string[]): Fault[] {
  return fields.flatMap(([path, name]) => {
    if (name === undefined || known.includes(name)) return [];
    const fix = didYouMean(name, known, `use one of: ${known.join(', ')}`);
    return [{ path, cause: `no ${noun} is named ${shown(name)}`, fix }];
  });
}

function patternFaults(spec: Spec): Fault[] {
  return patternsOf(spec).flatMap(([path, source]) => {
    try {
      compilePattern(source);
      return [];
    } catch (error) {
      const cause = (error as Error).message.replace(/^error parsing regexp: |: `.*/gs, '');
      return [{ path, cause, fix: 'write a POSIX extended regular expression, with no look-around or back-reference' }];
    }
  });
}

function meaningFaults(spec: Spec): Fault[] {
  const names = Object.keys(spec.tiers);
  if (names.length > MAX_TIERS) return [{ path: ['tiers'], cause: 'too many', fix: `keep at most ${MAX_TIERS}` }];
  const ranks = Object.values(spec.tiers).map(({ rank }) => rank);
  return [
    ...names
      .filter((_, at) => ranks.indexOf(ranks[at] as number) < at)
      .map((name) => ({ path: ['tiers', name, 'rank'], cause: 'another tier has this rank', fix: 'choose another' })),
    ...(spec.rules.length > 0 ? [] : [{ path: ['rules'], cause: 'empty', fix: 'add a rule' }]),
    ...unknownNames('tier', tierFields(spec), names),
    ...unknownNames('profile', [[['profile'], spec.profile]], Object.keys(spec.profiles)),
    ...patternFaults(spec),
  ];
}

/** Strict JSON, which any other host of the spec can read too. The fault does not quote the text. */
export function parseJson(text: string): { json?: unknown; fault?: Fault; line?: number } {
  try {
    return { json: JSON.parse(text) };
  } catch (error) {
    const offset = /at position (\d+)/.exec((error as Error).message)?.[1];
    const fix = 'use straight double quotes, doubled backslashes, no // comments and no comma before } or ]';
    const line = offset === undefined ? undefined : text.slice(0, Number(offset)).split('\n').length;
    return { fault: { path: [], cause: 'not valid JSON', fix }, line };
  }
}

/** Checks parsed JSON and fills in its defaults. There is a spec exactly when there are no faults. */
export function readSpec(json: unknown): { spec?: Spec; faults: Fault[] } {
  const faults: Fault[] = [];
  const spec = conform(json, schema as Shape, faults) as Spec;
  if (faults.length > 0) return { faults };
  const meaning = meaningFaults(spec);
  return meaning.length > 0 ? { faults: meaning } : { spec, faults };
}

/** The same, with an overlay if there is one, and throwing on a fault. `names` say where the two came from. */
export function requireSpec(json: unknown, overlay?: unknown, names = ['The spec', 'The overlay']): Spec {
  const { spec, faults } = readSpec(json);
  if (spec) return overlay === undefined ? spec : requireSpec(withOverlay(spec, overlay), undefined, names.slice(1));
  const lines = faults.map(({ path, cause, fix }) => `  ${path.join('.') || 'the file'}: ${cause}; ${fix}`);
  throw new Error([`${names[0]} is not valid:`, ...lines.slice(0, 20)].join('\n'));
}
