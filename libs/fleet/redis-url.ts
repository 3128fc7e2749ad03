import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { RedisOptions } from 'ioredis';

const SENTINEL_PORT = 26_379;
const SENTINEL_MS = 2000;
const SENTINEL_RETRY_MS = 200;
const TLS_FILES = ['ca', 'cert', 'key'] as const;
const SCHEME = /^redis(s?)(\+sentinel)?:\/\//i;
/** `URL` takes one host, so the list of sentinels is cut out first. */
const SENTINEL_PARTS = /^[^/]+\/\/([^/?#]*@)?([^/?#]+)(\/[^/?#]+(?:\/\d+)?\/?(?:\?[^#]*)?)$/;

/** The arguments of `new Redis`. */
export interface RedisAddress {
  url?: string;
  options: RedisOptions;
}

/** No message repeats the URL, as it holds a password. */
function refuseUrl(example: string): never {
  throw new Error(`REDIS_URL is not a URL such as ${example}. Percent-encode / ? # % in a password.`);
}

function parse(url: string, example: string): { parsed: URL; username: string; password: string; host: string } {
  try {
    const parsed = new URL(url);
    const [username = '', password = ''] = [parsed.username, parsed.password].map(decodeURIComponent);
    return { parsed, username, password, host: parsed.hostname.replace(/^\[|\]$/g, '') };
  } catch {
    return refuseUrl(example);
  }
}

function readPem(name: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new Error(`Cannot read ${path}, the ${name} in REDIS_URL (${(error as NodeJS.ErrnoException).code}).`);
  }
}

function tlsOf(secure: boolean, query: URLSearchParams, hostName?: string): ConnectionOptions | undefined {
  const files = TLS_FILES.filter((name) => query.has(name));
  if (!secure && files.length > 0) throw new Error(`REDIS_URL has ${files[0]}, which needs TLS: begin it with rediss.`);
  if (!secure) return undefined;
  // Node sends no server name unless told to, and hosted Redis routes by it.
  const servername = query.get('servername') ?? hostName;
  return { servername, ...Object.fromEntries(files.map((name) => [name, readPem(name, query.get(name) ?? '')])) };
}

function sentinelOptions(url: string, secure: boolean): RedisOptions {
  const example = 'redis+sentinel://:PASSWORD@HOST1:26379,HOST2:26379/MASTER_NAME';
  const [, credentials = '', hosts = '', rest = ''] = SENTINEL_PARTS.exec(url) ?? refuseUrl(example);
  const { parsed, username, password } = parse(`redis://${credentials}sentinel${rest}`, example);
  const [, name, db] = parsed.pathname.split('/');
  const tls = tlsOf(secure, parsed.searchParams);
  return {
    sentinels: hosts.split(',').map((address) => {
      const { host, parsed } = parse(`redis://${address.trim()}`, example);
      return { host: host || refuseUrl(example), port: Number(parsed.port) || SENTINEL_PORT };
    }),
    name,
    db: Number(db ?? 0),
    username,
    password,
    sentinelUsername: parsed.searchParams.get('sentinel_username') ?? undefined,
    sentinelPassword: parsed.searchParams.get('sentinel_password') ?? undefined,
    tls,
    sentinelTLS: tls,
    enableTLSForSentinelMode: secure,
    // A master that is cut off or demoted keeps its connections open, so only a sentinel can tell that it is replaced.
    failoverDetector: true,
    connectTimeout: SENTINEL_MS,
    sentinelCommandTimeout: SENTINEL_MS,
    sentinelRetryStrategy: () => SENTINEL_RETRY_MS,
    sentinelReconnectStrategy: () => SENTINEL_MS,
  };
}

/** Reads `redis://`, `rediss://`, either with `+sentinel`, or whatever else ioredis takes, such as a socket's path. */
export function redisAddress(url: string): RedisAddress {
  if (!url.includes('://')) return { url, options: {} };
  const example = 'redis://:PASSWORD@HOST:6379';
  const [, secure, sentinel] = SCHEME.exec(url) ?? refuseUrl(example);
  if (sentinel) return { options: sentinelOptions(url, Boolean(secure)) };
  const { parsed, host } = parse(url, example);
  return { url, options: { tls: tlsOf(Boolean(secure), parsed.searchParams, isIP(host) ? undefined : host) } };
}
