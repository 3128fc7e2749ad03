import { modelTerms } from '../pricing/terms.ts';
import type { Price } from '../pricing/types.ts';
import type { Config } from './config.ts';
import type { FieldPath } from './issue.ts';
import type { FileReport } from './report.ts';
import type { PriceEntry } from './schemas/providers.ts';
import { didYouMean } from './suggest.ts';

function checkEntry(entry: PriceEntry, price: Price | undefined, path: FieldPath, report: FileReport): void {
  const expect = (field: keyof PriceEntry, effect: string): void => {
    if (entry[field] === undefined)
      report.warn({ path: [...path, field], cause: `missing, so ${effect}`, fix: 'add it' });
  };
  if (entry.long_input || entry.long_output) expect('long_above', 'the long prices never apply');
  if (!price) return;
  if (entry.input !== undefined) expect('output', `${price.output} stands in`);
  if (entry.output !== undefined) expect('input', `${price.input} stands in`);
  if (entry.long_above) {
    expect('long_input', `${price.tiers[0]?.input} stands in`);
    expect('long_output', `${price.tiers[0]?.output} stands in`);
  }
}

/** Warns where providers.yaml leaves out a part of a price, or names a catalog entry that is not there. */
export function checkPrices(config: Config, catalogIds: readonly string[], report: FileReport): void {
  for (const [name, provider] of Object.entries(config.providers)) {
    if (provider.catalog && catalogIds.length > 0 && !catalogIds.includes(provider.catalog)) {
      const fix = didYouMean(provider.catalog, catalogIds, "use the provider's id at models.dev");
      report.warn({ path: ['providers', name, 'catalog'], cause: 'catalog.json has no such provider', fix });
    }
    for (const [model, entry] of Object.entries(provider.prices)) {
      checkEntry(entry, modelTerms(config, name, model).price, ['providers', name, 'prices', model], report);
    }
  }
}
