import { hash } from 'node:crypto';
import { GatewayError } from '../common/gateway-error.ts';
import type { Script, Store } from './redis.ts';

/** OpenAI keeps a response for as long. */
const REMEMBER_MS = 30 * 86_400_000;
const MAX_IDS_PER_CLIENT = 200_000;

const NOT_FOUND = new GatewayError({
  status: 400,
  code: 'previous_response_not_found',
  message:
    'The request names a response or an item that no provider is known to have stored for this client. ' +
    'Send the whole history instead.',
});
const UNKNOWN = new GatewayError({
  status: 503,
  code: 'stored_state_unavailable',
  message: 'Redis cannot be reached, so it is unknown which provider stored the earlier response.',
});

/** Some providers' ids are hundreds of bytes long. */
const shortened = (id: string): string => hash('sha256', id, 'base64url').slice(0, 22);

/**
 * Which route stored each of a client's answers. All clients share a provider's key, so the provider itself would
 * give any of them what another has stored.
 */
export class StoredAnswers {
  readonly #store: Store;
  readonly #remember: Script;

  constructor(store: Store) {
    this.#store = store;
    this.#remember = store.script('rememberNewest');
  }

  remember(client: string, route: string, ids: readonly string[]): void {
    if (ids.length === 0) return;
    const { keys } = this.#store;
    const args = [MAX_IDS_PER_CLIENT, REMEMBER_MS, route, ...ids.map(shortened)];
    this.#remember([keys.storedRoutes(client), keys.storedOrder(client)], args).catch(() => undefined);
  }

  /** The route that stored the last of these. Throws unless every one of them is this client's. */
  async routeOf(client: string, ids: readonly string[]): Promise<string> {
    const { redis, keys } = this.#store;
    const routes = await redis.call('HMGET', [keys.storedRoutes(client), ...ids.map(shortened)]).catch(() => undefined);
    if (!Array.isArray(routes)) throw UNKNOWN;
    if (routes.includes(null)) throw NOT_FOUND;
    return routes.at(-1);
  }
}
