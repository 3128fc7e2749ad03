import { randomUUID } from 'node:crypto';
import { GatewayError } from '../../common/gateway-error.ts';
import type { Errand } from '../../fleet/errands.ts';
import type { Fleet } from '../../fleet/fleet.ts';
import { asObject, asText, type JsonObject, tryParse } from '../../protocol/json/values.ts';

export const PIECE_BYTES = 2 ** 20;
/** The longest that an executor waits for a provider's answer to begin, or to go on. */
export const CALL_MS = 120_000;
/** An executor does not start a call that has waited for longer than this. */
export const START_MS = 15_000;
const MAX_JSON_BYTES = 16 * 2 ** 20;

export interface RelayedCall {
  method: 'GET' | 'POST' | 'DELETE';
  /** Below the API root. */
  path: string;
  headers?: Record<string, string>;
}

export interface Piece {
  base64: string;
  more: boolean;
}

export const PUT_PIECE: Errand<{ id: string; base64: string }, null> = { name: 'batchApi.put' };
export const SEND: Errand<
  RelayedCall & { id: string; provider: string; startBy: number; bytes: number },
  Piece & { status: number }
> = {
  name: 'batchApi.send',
};
export const NEXT_PIECE: Errand<{ id: string }, Piece> = { name: 'batchApi.next' };

/** The code of a call that certainly never reached the provider. */
export const UNSENT = 'provider_unreachable';

/** A provider's refusal. Its own words may quote a prompt or a key, so only its code is kept. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, json: JsonObject = {}) {
    const { code, type } = asObject(json.error);
    const name = /^[\w.]{1,60}$/.exec(asText(code) || asText(type))?.[0];
    super(`its batch API answered ${status}${name ? ` (${name})` : ''}`);
    this.status = status;
  }
}

export interface Upload {
  body: Buffer;
  /** Runs when the executor has the body, just before the call. */
  ready?(): Promise<void>;
}

/** Calls a provider's batch API through an executor that has its key, with bodies in bounded pieces. */
export class Relay {
  readonly #fleet: Fleet;
  readonly #provider: string;

  constructor(fleet: Fleet, provider: string) {
    this.#fleet = fleet;
    this.#provider = provider;
  }

  async json(call: RelayedCall, upload?: Upload): Promise<JsonObject> {
    const { status, body } = await this.#send(call, upload);
    const json = await readJson(body);
    if (status >= 300) throw new Refused(status, json);
    return json;
  }

  async download(call: RelayedCall): Promise<AsyncIterable<Buffer>> {
    const { status, body } = await this.#send(call);
    if (status >= 300) throw new Refused(status, await readJson(body));
    return body;
  }

  async #send(call: RelayedCall, upload?: Upload): Promise<{ status: number; body: AsyncIterable<Buffer> }> {
    const { errands, link } = this.#fleet;
    const provider = this.#provider;
    const [member] = link.presence.find(({ lanes }) => Boolean(lanes?.[provider]));
    if (!member) throw new GatewayError({ status: 503, code: UNSENT, message: 'no executor has its key' });
    const id = randomUUID();
    for (let at = 0; upload && at < upload.body.length; at += PIECE_BYTES) {
      await errands.ask(
        member,
        PUT_PIECE,
        { id, base64: upload.body.toString('base64', at, at + PIECE_BYTES) },
        START_MS,
      );
    }
    const startBy = Date.now() + START_MS;
    await upload?.ready?.();
    const first = await errands.ask(
      member,
      SEND,
      { ...call, id, provider, startBy, bytes: upload?.body.length ?? 0 },
      START_MS + CALL_MS,
    );
    async function* body(): AsyncGenerator<Buffer> {
      for (let piece: Piece = first; ; piece = await errands.ask(member as string, NEXT_PIECE, { id }, CALL_MS)) {
        yield Buffer.from(piece.base64, 'base64');
        if (!piece.more) return;
      }
    }
    return { status: first.status, body: body() };
  }
}

async function readJson(body: AsyncIterable<Buffer>): Promise<JsonObject> {
  const pieces: Buffer[] = [];
  for await (const piece of body) if (pieces.push(piece) * PIECE_BYTES > MAX_JSON_BYTES) break;
  return asObject(tryParse(Buffer.concat(pieces).toString()));
}
