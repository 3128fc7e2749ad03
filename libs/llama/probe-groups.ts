import type { ServedModel } from './server-facts.ts';

/**
 * Notes which models stay in memory when another loads. No route of llama-swap shows its groups, so they are learned
 * from two probes, one before a load and one after. The rule has a direction: A may load beside B, and B evict A.
 */
export function withGroups(models: readonly ServedModel[], earlier: readonly ServedModel[]): ServedModel[] {
  const wasLoaded = earlier.filter(({ loaded }) => loaded).map(({ id }) => id);
  const stayed = wasLoaded.filter((id) => models.some((model) => model.id === id && model.loaded));
  return models.map((model) => {
    let loadsBeside = earlier.find(({ id }) => id === model.id)?.loadsBeside ?? [];
    if ((model.loaded || model.loading) && !wasLoaded.includes(model.id)) {
      const untested = loadsBeside.filter((id) => !wasLoaded.includes(id));
      const kept = model.loaded ? stayed : stayed.filter((id) => loadsBeside.includes(id));
      loadsBeside = [...untested, ...kept].sort();
    }
    const { loadsBeside: _, ...rest } = model;
    return loadsBeside.length > 0 ? { ...rest, loadsBeside } : rest;
  });
}
