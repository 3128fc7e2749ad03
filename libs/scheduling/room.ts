/** What a request takes beside its body: a socket, timers and its plan. */
const OVERHEAD_BYTES = 16 * 1024;

/**
 * Bounds the memory of the requests that a process has in hand. A client gets more only while it has less than is
 * still free, so one alone takes half at most, and one that has little is let in however much the others want.
 */
export class Room {
  readonly #taken = new Map<string, number>();
  #freeBytes: number;

  constructor(bytes: number) {
    this.#freeBytes = bytes;
  }

  admits(client: string): boolean {
    return (this.#taken.get(client) ?? 0) < this.#freeBytes;
  }

  take(client: string, bodyBytes: number): void {
    this.#add(client, bodyBytes + OVERHEAD_BYTES);
  }

  give(client: string, bodyBytes: number): void {
    this.#add(client, -bodyBytes - OVERHEAD_BYTES);
  }

  #add(client: string, bytes: number): void {
    this.#freeBytes -= bytes;
    this.#taken.set(client, (this.#taken.get(client) ?? 0) + bytes);
  }
}
