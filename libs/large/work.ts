// What another thread does for a large request or reply.
import { isDeepStrictEqual } from 'node:util';
import { asBuffer } from '../common/thread.ts';
import type { Usage } from '../pricing/types.ts';
import { replyReader, writeCall } from '../protocol/exchange.ts';
import { type Outline, outlineOf } from '../protocol/outline.ts';
import { readRequest } from '../protocol/request.ts';
import type { ClientRequest, Failure, HeaderValues, Protocol, Target, UpstreamCall } from '../protocol/types.ts';
import { findSecrets, type ScanSettings } from '../routing/secrets/scan.ts';
import type { Finding } from '../routing/types.ts';

export type Unread = Pick<ClientRequest, 'path' | 'headers'> & { protocol: Protocol; body: Uint8Array };

/** The steps of one request mostly come one after another, and then it is parsed once. */
let last: { unread: Unread; request: ClientRequest } | undefined;
/** What the scan remembers holds for one object of settings. */
let lastSettings: ScanSettings | undefined;

function read(unread: Unread): ClientRequest {
  if (last && isDeepStrictEqual(last.unread, unread)) return last.request;
  last = undefined;
  const request = readRequest(unread.protocol, unread.path, unread.headers, asBuffer(unread.body));
  last = { unread, request };
  return request;
}

export function outline(unread: Unread): Outline {
  return outlineOf(read(unread));
}

export function scan(unread: Unread, settings: ScanSettings): Finding[] {
  if (!lastSettings || !isDeepStrictEqual(lastSettings, settings)) lastSettings = settings;
  return findSecrets(read(unread).json, lastSettings);
}

export function write(unread: Unread, target: Target): UpstreamCall {
  return writeCall(read(unread), target);
}

export interface WholeReply {
  status: number;
  headers: HeaderValues;
  body: Uint8Array;
}

/** `bytes` is absent where the client gets the upstream's own. */
export function readReply(
  unread: Unread,
  target: Target,
  { status, headers, body }: WholeReply,
): { bytes?: Uint8Array; failure?: Failure; usage?: Usage } {
  const reader = replyReader(read(unread), target, status, headers);
  const given = asBuffer(body);
  reader.push(given);
  const bytes = reader.end();
  return { bytes: bytes === given ? undefined : bytes, failure: reader.failure, usage: reader.usage() };
}
