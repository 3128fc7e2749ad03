// Reads, scans and rewrites a large request, and reads a large reply, in another thread, so that it holds up no others.
import { offThread } from '../common/off-thread.ts';
import { asBuffer } from '../common/thread.ts';
import { openExchange } from '../protocol/exchange.ts';
import { fromOutline } from '../protocol/outline.ts';
import { forwardedHeaders } from '../protocol/request.ts';
import type { ClientRequest, Exchange, HeaderValues, Protocol, ReplyReader, Target } from '../protocol/types.ts';
import type { ScanSettings } from '../routing/secrets/scan.ts';
import type { Finding } from '../routing/types.ts';
import { outline, readReply, scan, type Unread, type WholeReply, write } from './work.ts';

const WORK = 'libs/large/work';
/** This much new text takes 10 to 50 ms. */
const LARGE_BYTES = 2 ** 20;

export function isLarge(body: Buffer): boolean {
  return body.length >= LARGE_BYTES;
}

function unread({ facts, path, headers, body }: ClientRequest): Unread {
  return { protocol: facts.protocol, path, headers, body };
}

/** As `readRequest`. */
export async function readLargeRequest(
  protocol: Protocol,
  path: string,
  headers: HeaderValues,
  body: Buffer,
): Promise<ClientRequest> {
  const given = { protocol, path, headers: forwardedHeaders(headers), body };
  return fromOutline(await offThread(body.length, WORK, outline, given), body);
}

/** As `findSecrets`. */
export function scanLargeRequest(request: ClientRequest, config: ScanSettings): Promise<Finding[]> {
  const { allowed_secrets, fingerprint_salt, sensitive_words } = config;
  const settings = { allowed_secrets, fingerprint_salt, sensitive_words };
  return offThread(request.body.length, WORK, scan, unread(request), settings);
}

/** As `openExchange`. */
export async function openLargeExchange(request: ClientRequest, target: Target): Promise<Exchange> {
  const call = await offThread(request.body.length, WORK, write, unread(request), target);
  return openExchange(request, target, { ...call, body: asBuffer(call.body) });
}

export function holdsLargeReply({ unparsed, failure }: ReplyReader): boolean {
  return !failure && (unparsed?.reduce((bytes, chunk) => bytes + chunk.length, 0) ?? 0) >= LARGE_BYTES;
}

/** Does the work of `reader.end`, and returns a reader that has only to tell the result. */
export async function readLargeReply(
  request: ClientRequest,
  target: Target,
  { status, headers, reader }: Omit<WholeReply, 'body'> & { reader: ReplyReader },
): Promise<ReplyReader> {
  const body = Buffer.concat(reader.unparsed ?? []);
  const reply = { status, headers, body };
  const {
    bytes = body,
    failure,
    usage,
  } = await offThread(body.length, WORK, readReply, unread(request), target, reply);
  return {
    failure,
    answering: true,
    finished: !failure,
    contentType: reader.contentType,
    push: () => undefined,
    end: () => (failure ? undefined : asBuffer(bytes)),
    usage: () => usage,
  };
}
