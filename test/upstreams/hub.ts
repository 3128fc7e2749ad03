import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export const HUB_TOKEN = 'hf_simulatedTokenOfTheTests';
const PAGE_SIZE = 2;

interface Repo {
  files: Record<string, Buffer>;
  /** Anyone sees its files, and only the token downloads them. */
  gated?: boolean;
  /** Listed in the place of the true values. */
  listed?: { oid?: string; size?: number };
}

/** Hugging Face: a paged tree of files, and downloads that are redirected to a second host, which takes ranges. */
export class SimulatedHub {
  readonly repos: Record<string, Repo> = {};
  readonly fetches: { path: string; range?: string; authorization?: string }[] = [];
  /** What happens to the next download after so many bytes. */
  mishap?: { afterBytes: number; kind: 'stall' | 'reset' };
  ignoresRanges = false;
  readonly #servers = [this.#answer, this.#send].map((serve) => createServer(serve.bind(this)));

  async listen(): Promise<this> {
    await Promise.all(this.#servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    return this;
  }

  get url(): string {
    return this.#urlOf(0);
  }

  close(): void {
    for (const server of this.#servers) server.close().closeAllConnections();
  }

  #urlOf(at: number): string {
    return `http://127.0.0.1:${(this.#servers[at]!.address() as AddressInfo).port}`;
  }

  #answer(request: IncomingMessage, response: ServerResponse): unknown {
    const { pathname, searchParams } = new URL(request.url!, this.url);
    const known = request.headers.authorization === `Bearer ${HUB_TOKEN}`;
    if (pathname === '/api/whoami-v2' && known) return response.end('{"name":"tester"}');
    const [, name = '', verb] = /^(?:\/api\/models)?\/([^/]+\/[^/]+)\/(tree|resolve)\/main/.exec(pathname) ?? [];
    const repo = this.repos[name];
    if (!repo || (verb === 'resolve' && repo.gated && !known)) return response.writeHead(401).end('{}');
    if (verb === 'resolve') return response.writeHead(302, { location: this.#urlOf(1) + pathname }).end();

    const from = Number(searchParams.get('cursor'));
    const files = Object.entries(repo.files);
    const page = files.slice(from, from + PAGE_SIZE).map(([path, bytes]) => {
      const lfs = { oid: hash('sha256', bytes), size: bytes.length, ...repo.listed };
      return { type: 'file', path, size: bytes.length, lfs: path.endsWith('.md') ? undefined : lfs };
    });
    const next = `<${this.url}${pathname}?recursive=true&cursor=${from + PAGE_SIZE}>; rel="next"`;
    return response.writeHead(200, from + PAGE_SIZE < files.length ? { link: next } : {}).end(JSON.stringify(page));
  }

  #send({ url, headers: { range, authorization } }: IncomingMessage, response: ServerResponse): void {
    const [name, path] = decodeURIComponent(url!).slice(1).split('/resolve/main/') as [string, string];
    this.fetches.push({ path, range, authorization });
    const from = this.ignoresRanges ? 0 : Number(/\d+/.exec(range ?? '0')![0]);
    const bytes = this.repos[name]!.files[path]!.subarray(from);
    response.writeHead(from > 0 ? 206 : 200, { 'content-length': bytes.length });
    const { mishap } = this;
    this.mishap = undefined;
    if (!mishap) response.end(bytes);
    else response.write(bytes.subarray(0, mishap.afterBytes), () => mishap.kind === 'reset' && response.socket?.end());
  }
}
