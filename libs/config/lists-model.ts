import { own } from './own.ts';
import type { Provider } from './schemas/providers.ts';

/**
 * Whether `<provider>/<model>` is beyond doubt the provider's, rather than the id of a local model whose node is away.
 * The catalog is no proof: `google/gemma-3-27b-it` is in it, and is also what vLLM calls that model.
 */
export function listsModel({ type, models, prices }: Provider, model: string): boolean {
  return (
    models.includes(model) || own(prices, model) !== undefined || (type === 'anthropic' && model.startsWith('claude-'))
  );
}
