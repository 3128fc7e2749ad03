import { LRUCache } from 'lru-cache';
import { type Dispatcher, request } from 'undici';
import {
  CALL_MS,
  NEXT_PIECE,
  PIECE_BYTES,
  type Piece,
  PUT_PIECE,
  SEND,
  UNSENT,
} from '../../libs/batch/provider/relay.ts';
import { GatewayError } from '../../libs/common/gateway-error.ts';
import type { Errands } from '../../libs/fleet/errands.ts';
import { causeOf } from '../../libs/telemetry/log.ts';
import { type Endpoint, withKey } from './upstream.ts';

/** The key is lent to nothing else. */
const BATCH_PATH = /^\/(files|batches|messages\/batches)(\/[\w:-][\w:.-]*){0,2}(\?[\w=&:.-]*)?$/;
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
/** What a batcher that died leaves here is dropped after this long. */
const KEPT = { max: 64, ttl: CALL_MS, ttlAutopurge: true };

const failure = (code: string, message: string): GatewayError => new GatewayError({ status: 502, code, message });

/** Makes a batcher's calls to a provider's batch API, since only executors have keys. */
export function relayBatchApis(
  errands: Errands,
  dispatcher: Dispatcher,
  endpointOf: (provider: string) => Endpoint | undefined,
): void {
  const uploads = new LRUCache<string, Buffer[]>(KEPT);
  const downloads = new LRUCache<string, AsyncIterator<Buffer>>({
    ...KEPT,
    dispose: (chunks, _id, why) => why !== 'delete' && chunks.return?.(),
  });

  const nextPiece = async (id: string, chunks: AsyncIterator<Buffer> | undefined): Promise<Piece> => {
    if (!chunks) throw failure('download_lost', 'a download was left waiting for too long');
    downloads.delete(id);
    const piece: Buffer[] = [];
    let bytes = 0;
    while (bytes < PIECE_BYTES) {
      const { done, value } = await chunks.next().catch((error) => {
        throw failure('download_lost', causeOf(error));
      });
      if (done) break;
      piece.push(value);
      bytes += value.length;
    }
    const more = bytes >= PIECE_BYTES;
    if (more) downloads.set(id, chunks);
    return { base64: Buffer.concat(piece).toString('base64'), more };
  };

  errands.handle(PUT_PIECE, async ({ id, base64 }) => {
    uploads.set(id, [...(uploads.get(id) ?? []), Buffer.from(base64, 'base64')]);
    return null;
  });

  errands.handle(SEND, async ({ id, provider, method, path, headers = {}, startBy, bytes }) => {
    const body = Buffer.concat(uploads.get(id) ?? []);
    uploads.delete(id);
    const endpoint = endpointOf(provider);
    if (!endpoint || !BATCH_PATH.test(path)) throw failure(UNSENT, 'the executor cannot make that call');
    if (Date.now() > startBy || body.length !== bytes) throw failure(UNSENT, 'the call reached the executor too late');
    const options = { dispatcher, method, headers: withKey(headers, endpoint.key), body: bytes > 0 ? body : undefined };
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), CALL_MS);
    const response = await request(endpoint.origin + endpoint.root + path, {
      ...options,
      signal: patience.signal,
      bodyTimeout: CALL_MS,
    })
      .catch((error) => {
        throw failure(NEVER_CONNECTED.includes(error.code) ? UNSENT : 'provider_silent', causeOf(error));
      })
      .finally(() => clearTimeout(timer));
    return { status: response.statusCode, ...(await nextPiece(id, response.body[Symbol.asyncIterator]())) };
  });

  errands.handle(NEXT_PIECE, ({ id }) => nextPiece(id, downloads.get(id)));
}
