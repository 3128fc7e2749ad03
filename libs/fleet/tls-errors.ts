import type { Socket } from 'node:net';
import { Redis } from 'ioredis';

const SOCKET = Symbol('socket');

/**
 * ioredis listens for one error on a socket. A TLS socket can report a second, such as the server's alert after a
 * failed write, and that would end the process. It is mended on the class, as BullMQ and Sentinel make clients too.
 */
export function absorbLateTlsErrors(): void {
  Object.defineProperty(Redis.prototype, 'stream', {
    configurable: true,
    get(): Socket | undefined {
      return this[SOCKET];
    },
    set(socket: Socket | undefined): void {
      this[SOCKET] = socket?.on('error', () => undefined);
    },
  });
}
