import { setTimeout as delay } from 'node:timers/promises';

/** Waits for something that sends no event, such as a line in a file or a gauge in another process. */
export async function until<T>(what: string, look: () => T | Promise<T>, timeoutMs = 20_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await delay(25);
  }
}
