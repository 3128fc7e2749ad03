import type { MessagePort, Worker } from 'node:worker_threads';
import { coalesce, type Defer } from './coalesce.ts';

type Parcel = [json: string, bytes: ArrayBuffer];

const NO_BYTES = Buffer.alloc(0);

/**
 * Carries many small messages between two threads, and returns the function that sends one. Those of one turn of the
 * event loop travel together and as JSON, as a `postMessage` for each would cost more than the work that it moves.
 */
export function exchangeParcels<Out, In>(
  port: MessagePort | Worker,
  receive: (message: In, bytes: Buffer) => void,
  defer?: Defer,
): (message: Out, bytes?: Buffer) => void {
  port.on('message', ([json, bytes]: Parcel) => {
    let at = 0;
    for (const [message, size] of JSON.parse(json) as [In, number][]) {
      receive(message, size > 0 ? Buffer.from(bytes, at, size) : NO_BYTES);
      at += size;
    }
  });
  const collect = coalesce<[Out, Buffer]>((items) => {
    const all = Buffer.allocUnsafeSlow(items.reduce((size, [, bytes]) => size + bytes.length, 0));
    let at = 0;
    for (const [, bytes] of items) at += bytes.copy(all, at);
    const parcel: Parcel = [JSON.stringify(items.map(([message, bytes]) => [message, bytes.length])), all.buffer];
    port.postMessage(parcel, [all.buffer]);
  }, defer);
  return (message, bytes = NO_BYTES) => collect([message, bytes]);
}
