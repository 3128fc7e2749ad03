import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Connections } from './connections.ts';

test('a drain lets an answer finish, and then closes the connections that are at rest', async () => {
  const server = createServer({ keepAliveTimeout: 0 });
  const connections = new Connections(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const ask = async () => {
    const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
    socket.write('GET / HTTP/1.1\r\nhost: turnout\r\n\r\n');
    const [, response] = await once(server, 'request');
    return { response, untilClosed: text(socket) };
  };
  const [early, late] = [await ask(), await ask()];
  early.response.end('early');

  const drained = connections.drain(Infinity);
  late.response.end('late');
  await drained;
  expect(await early.untilClosed).toMatch(/keep-alive.*early$/is);
  expect(await late.untilClosed).toMatch(/connection: close.*late$/is);
});
