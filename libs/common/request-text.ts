import { refuse } from './refuse.ts';

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 32 * 2 ** 20;

/**
 * A call that an administrator asked for, bounded in time and size. One that gets no whole answer is refused with 502.
 * A redirect is not followed unless `init` says so, since it would take a key along.
 */
export async function requestText(url: string, init: RequestInit = {}): Promise<{ status: number; text: string }> {
  try {
    const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS), ...init });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new RangeError();
      chunks.push(chunk);
    }
    return { status: response.status, text: new TextDecoder().decode(Buffer.concat(chunks)) };
  } catch (error) {
    // The error's own message may quote a header.
    const { name, cause } = error as Error & { cause?: { code?: string } };
    const why = error instanceof RangeError ? `over ${MAX_BYTES / 2 ** 20} MiB` : (cause?.code ?? name);
    return refuse(502, `No answer from ${new URL(url).origin} (${why}).`);
  }
}
