import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { setImmediate as afterReading, setTimeout as delay } from 'node:timers/promises';

/** A connection that has been idle for this long is not about to be used again. */
const LULL_MS = 500;
const LOOK_MS = 20;

/** The callers' open connections, so that a process that is stopping cuts none that is in use. */
export class Connections {
  /** Weak, or an idle connection would keep its last request in memory. */
  readonly #lastResponse = new Map<Socket, WeakRef<ServerResponse> | undefined>();

  constructor(server: Server) {
    server.on('connection', (socket: Socket) => {
      this.#lastResponse.set(socket, undefined);
      socket.on('close', () => this.#lastResponse.delete(socket));
    });
    server.on('request', ({ socket }, response) => this.#lastResponse.set(socket, new WeakRef(response)));
  }

  /** Resolves once all have closed, or else at the deadline. Those that come to rest are closed from this side. */
  async drain(deadline: number): Promise<void> {
    for (let busyAt = Date.now(); this.#lastResponse.size > 0; await delay(LOOK_MS).then(afterReading)) {
      for (const last of this.#lastResponse.values()) {
        const response = last?.deref();
        if (!response || response.writableFinished) continue;
        if (!response.headersSent) response.setHeader('connection', 'close');
        busyAt = Date.now();
      }
      if (Date.now() >= deadline) return;
      if (Date.now() >= busyAt + LULL_MS) break;
    }
    // Left open until the process ends, they would bring requests that could only be refused.
    for (const socket of this.#lastResponse.keys()) socket.destroy();
  }
}
