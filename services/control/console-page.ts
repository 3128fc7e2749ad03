import { readFile } from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';
import { packagePath } from '../../libs/common/package-path.ts';

const FILES = {
  '/console': ['index.html', 'text/html'],
  '/console/main.js': ['main.js', 'text/javascript'],
  '/console/style.css': ['style.css', 'text/css'],
  '/console/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

/** Only these files run, they reach only this origin, and no script can turn a text into markup. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((name) => `${name} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

const HEADERS = {
  'content-security-policy': POLICY,
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

/** Serves the console's files. They need no key, as they hold no data: the page gets all of it from the System API. */
export function serveConsole(listener: FastifyInstance): void {
  for (const [url, [name, type]] of Object.entries(FILES)) {
    listener.get(url, async (_request, reply) => {
      const bytes = await readFile(packagePath('dist/console', name));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(bytes);
    });
  }
  listener.get('/console/', (_request, reply) => reply.redirect('../console'));
  // A program with a wrong base URL still gets the advice of the 404.
  listener.get('/', ({ headers }, reply) =>
    headers.accept?.includes('text/html') ? reply.redirect('console') : reply.callNotFound(),
  );
}
