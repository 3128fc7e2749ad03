import type { Response } from 'undici';
import { z } from 'zod';
import { refuse } from '../../common/refuse.ts';
import { get, type PinnedFile, reasonOf } from '../../setup/download.ts';
import type { Source } from './source.ts';

const TIMEOUT_MS = 20_000;
const MAX_PAGES = 20;

/** Only a file in large-file storage, as every model is, has its SHA-256 listed. */
const treeSchema = z.array(
  z.object({ path: z.string(), lfs: z.object({ oid: z.string(), size: z.int().min(0) }).nullish() }),
);

/** Hugging Face, or a mirror of it. */
export interface Hub {
  endpoint: string;
  token?: string;
}

export function hubHeaders({ token }: Hub): Record<string, string> {
  return token ? { authorization: `Bearer ${token}` } : {};
}

export function fileUrl({ endpoint }: Hub, { repo, revision }: Source, name: string): URL {
  return new URL(`${endpoint}/${repo}/resolve/${revision}/${name.split('/').map(encodeURIComponent).join('/')}`);
}

async function ask(hub: Hub, url: URL): Promise<{ response: Response; json: unknown }> {
  const response = await get(url, { headers: hubHeaders(hub), signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    (error) => refuse(502, `The node cannot reach ${url.host}: ${reasonOf(error)}.`),
  );
  return { response, json: await response.json().catch(() => undefined) };
}

export async function listFiles(hub: Hub, { repo, revision }: Source): Promise<PinnedFile[]> {
  const files: PinnedFile[] = [];
  const url = new URL(`${hub.endpoint}/api/models/${repo}/tree/${revision}?recursive=true`);
  for (let page = 0; page < MAX_PAGES; page++) {
    const { response, json } = await ask(hub, url);
    // To a stranger, the hub answers 401 both for a private repository and for one that does not exist.
    if ([401, 403, 404].includes(response.status)) {
      refuse(404, `${url.host} does not show ${repo}. Check the name; a private model needs \`turnout models token\`.`);
    }
    const tree = treeSchema.safeParse(json).data;
    if (!tree) refuse(502, `${url.host} answered ${response.status}, and not with a list of files.`);
    files.push(...tree.flatMap(({ path, lfs }) => (lfs ? [{ name: path, bytes: lfs.size, sha256: lfs.oid }] : [])));
    // Only the query is taken, because a mirror passes on links to the hub itself.
    const next = /<[^>?]*(\?[^>]*)>;\s*rel="next"/.exec(response.headers.get('link') ?? '')?.[1];
    if (!next) break;
    url.search = next;
  }
  return files;
}

/** Whose token it is. A mirror may not say. */
export async function accountOf(hub: Hub): Promise<string | undefined> {
  const { response, json } = await ask(hub, new URL(`${hub.endpoint}/api/whoami-v2`));
  if (response.status === 401) refuse(422, 'Hugging Face does not accept this token.');
  return z.object({ name: z.string() }).safeParse(json).data?.name;
}
