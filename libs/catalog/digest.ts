import { z } from 'zod';
import type { CatalogIndex } from '../config/parse-catalog.ts';
import { catalogModelSchema } from '../config/schemas/catalog.ts';

const providerSchema = z.object({
  name: z.string().optional(),
  api: z.string().optional(),
  models: z.record(z.string(), z.unknown()),
});

/** The fields of a model that `catalogModelSchema` reads. */
const USED_FIELDS = ['cost', 'limit', 'modalities', 'tool_call'];

type Digest = { text: string } | { fault: string };

function usableModels(models: Record<string, unknown>): Record<string, unknown> {
  const readable = Object.entries(models).filter(([, model]) => catalogModelSchema.safeParse(model).success);
  return Object.fromEntries(
    readable.map(([id, model]) => [id, Object.fromEntries(USED_FIELDS.map((key) => [key, Object(model)[key]]))]),
  );
}

/**
 * What is worth keeping of a download of the models.dev index, unless it looks broken beside the providers known so far.
 * A provider that it lacks keeps its previous prices.
 */
export function digestCatalog(download: string, known: readonly string[], previous: CatalogIndex): Digest {
  let index: Record<string, unknown>;
  try {
    index = z.record(z.string(), z.unknown()).parse(JSON.parse(download));
  } catch {
    return { fault: 'it is not a whole JSON object' };
  }
  const providers = Object.entries(index).flatMap(([id, entry]) => {
    const { data } = providerSchema.safeParse(entry);
    const models = usableModels(data?.models ?? {});
    return Object.values(models).some((model) => Object(model).cost) ? [[id, { ...data, models }] as const] : [];
  });
  if (providers.length === 0) return { fault: 'it holds no prices' };
  const found = new Set(providers.map(([id]) => id));
  const missing = known.filter((id) => !found.has(id)).length;
  if (missing > known.length / 2) return { fault: `it lacks ${missing} of the ${known.length} known providers` };
  return { text: JSON.stringify({ providers: { ...previous, ...Object.fromEntries(providers) } }) };
}
