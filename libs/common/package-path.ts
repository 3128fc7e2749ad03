import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('turnout/package.json'));

/** The absolute path of a file that ships in the package, from source and from `dist` alike. */
export function packagePath(...segments: string[]): string {
  return join(root, ...segments);
}
