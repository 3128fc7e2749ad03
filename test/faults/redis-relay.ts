import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** What becomes of a connection that has lost a reply. TCP never skips bytes and goes on. */
export type Fate = 'reset' | 'silent';

interface Trap {
  pattern: RegExp;
  fate: Fate;
  sprung(): void;
}

/** The network between one process and Redis. */
export class RedisRelay {
  url = '';
  readonly #redisPath: string;
  readonly #server = createServer({ noDelay: true }, (client) => this.#join(client));
  readonly #sockets = new Set<Socket>();
  #trap: Trap | undefined;
  #cut = false;

  constructor(redisPath: string) {
    this.#redisPath = redisPath;
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `redis://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  /** As a partition does, it delays every byte until it is mended, and tells neither side. */
  cut(): void {
    this.#cut = true;
    for (const socket of this.#sockets) socket.pause();
  }

  mend(): void {
    this.#cut = false;
    for (const socket of this.#sockets) socket.resume();
  }

  /** Redis runs the next command that matches, or whose reply does, and that reply never arrives. */
  loseReply(pattern: RegExp, fate: Fate): Promise<void> {
    return new Promise((sprung) => {
      this.#trap = { pattern, fate, sprung };
    });
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #join(client: Socket): void {
    const redis = connect(this.#redisPath);
    let fate: Fate | undefined;
    const inspect = (bytes: Buffer): void => {
      if (fate || !this.#trap?.pattern.test(bytes.toString('latin1'))) return;
      fate = this.#trap.fate;
      this.#trap.sprung();
      this.#trap = undefined;
    };
    client.on('data', (bytes) => {
      if (!fate) redis.write(bytes);
      inspect(bytes);
    });
    redis.on('data', (bytes) => {
      inspect(bytes);
      if (!fate) client.write(bytes);
      else if (fate === 'reset') client.resetAndDestroy();
    });
    for (const [socket, other] of [
      [client, redis],
      [redis, client],
    ] as const) {
      this.#sockets.add(socket);
      if (this.#cut) socket.pause();
      socket.on('error', () => undefined);
      socket.on('close', () => {
        this.#sockets.delete(socket);
        other.destroySoon();
      });
    }
  }
}
