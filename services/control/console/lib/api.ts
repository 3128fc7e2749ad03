import { adminKey, signOut } from './session.ts';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
export type Query = Record<string, string | number | boolean | undefined>;

export interface Answer<T> {
  data: T;
  /** Of the configuration files. A change that names it is refused if they have been edited since. */
  revision?: string;
}

interface Options {
  revision?: string;
  signal?: AbortSignal;
  key?: string;
}

const UNREACHABLE = 'Turnout does not answer. Check that its control role is running.';
export const WRONG_KEY = 'That is not the admin key.';

/** A tag for paths, which keeps each value inside its segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function withQuery(base: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${base}?${new URLSearchParams(given)}` : base;
}

/** Calls the System API. The URL is relative, so that a proxy may put Turnout under a path. */
export async function request<T>(method: Method, to: string, body?: object, options: Options = {}): Promise<Answer<T>> {
  const { revision, signal, key = adminKey() } = options;
  const response = await fetch(`system${to}`, {
    method,
    signal,
    headers: { authorization: `Bearer ${key}`, ...(revision && { 'if-match': revision }) },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.status === 401) {
    signOut();
    throw new Error(WRONG_KEY);
  }
  const data = response.status === 204 ? {} : await response.json().catch(() => undefined);
  if (!response.ok || !data) throw new Error(typeof data?.error === 'string' ? data.error : UNREACHABLE);
  return { data, revision: response.headers.get('etag') ?? undefined };
}

export async function call<T>(method: Method, to: string, body?: object, options?: Options): Promise<T> {
  return (await request<T>(method, to, body, options)).data;
}
