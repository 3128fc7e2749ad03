import { z } from 'zod';
import type { Config } from './config.ts';
import { own } from './own.ts';
import { FileReport } from './report.ts';
import { type CatalogModels, catalogModelSchema } from './schemas/catalog.ts';

const FETCH_AGAIN = 'download it again from https://models.dev/api.json';

/** Only the models of configured providers are read, so that a quirk elsewhere in the index harms nobody. */
const indexSchema = z.record(
  z.string(),
  z.object({
    name: z.string().optional().catch(undefined),
    api: z.string().optional().catch(undefined),
    models: z.record(z.string(), z.unknown()).nullish(),
  }),
);
const catalogFileSchema = z.union([
  z.object({ providers: indexSchema.nullable() }).transform((stored) => stored.providers ?? {}),
  indexSchema,
]);

/** The providers of catalog.json by their id in it, with each model as the file has it. */
export type CatalogIndex = z.output<typeof indexSchema>;

/** Reads Sibyl's stored copy of the models.dev index, or the index itself. */
export function parseCatalog(text: string, report: FileReport): CatalogIndex {
  if (text.trim() === '') return {};
  try {
    return catalogFileSchema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'not valid JSON' : 'not a models.dev index';
    const offset = error instanceof SyntaxError ? /at position (\d+)/.exec(error.message)?.[1] : undefined;
    report.error(
      { path: [], cause, fix: FETCH_AGAIN },
      offset ? text.slice(0, Number(offset)).split('\n').length : undefined,
    );
    return {};
  }
}

/** The newer, downloaded entry of a model takes the place of the folder's. A download that cannot be read adds nothing. */
export function withDownloaded(index: CatalogIndex, downloaded = ''): CatalogIndex {
  const fresh = Object.entries(parseCatalog(downloaded, new FileReport('')));
  const merged = fresh.map(([id, provider]) => [
    id,
    { ...provider, models: { ...own(index, id)?.models, ...provider.models } },
  ]);
  return { ...index, ...Object.fromEntries(merged) };
}

export function reduceModels(id: string, models: Record<string, unknown>, report: FileReport): CatalogModels {
  const reduced: CatalogModels = {};
  for (const [model, entry] of Object.entries(models)) {
    const result = catalogModelSchema.safeParse(entry);
    if (result.success) reduced[model] = result.data;
    else {
      const path = [id, 'models', model, ...(result.error.issues[0]?.path ?? [])];
      report.warn({
        path,
        cause: 'cannot be read, so this entry is skipped',
        fix: 'price the model in providers.yaml',
      });
    }
  }
  return reduced;
}

/** The part of the index that the configured providers use. */
export function reduceCatalog(
  index: CatalogIndex,
  providers: Config['providers'],
  report: FileReport,
): Config['catalog'] {
  return Object.fromEntries(
    Object.entries(providers).flatMap(([name, { catalog: id = name }]) => {
      const models = own(index, id)?.models;
      return models ? [[name, reduceModels(id, models, report)]] : [];
    }),
  );
}
