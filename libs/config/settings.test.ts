import { expect, it } from 'vitest';
import { readSettings } from './settings.ts';

it('listens on loopback and keeps its folders together by default', () => {
  expect(readSettings({}, { TURNOUT_HOME: '/t' })).toMatchObject({
    listen: { host: '127.0.0.1', port: 8080 },
    configDir: '/t/config',
    dataDir: '/t/data',
    keyFiles: { admin: '/t/data/keys/admin' },
    node: undefined,
    starter: true,
  });
});

it("prefers a flag to our variable, and ours to Sibyl's unless it is blank", () => {
  const env = { TURNOUT_DATA_DIR: '/ours', SIBYL_DATA_DIR: '/theirs', TURNOUT_LISTEN: ' ', SIBYL_LISTEN: ':81' };
  expect(readSettings({ data: '/flag' }, env).dataDir).toBe('/flag');
  expect(readSettings({}, env)).toMatchObject({ dataDir: '/ours', listen: { port: 81 } });
});

it.each([
  ['9000', '127.0.0.1'],
  [':9000', '0.0.0.0'],
  ['[::1]:9000', '::1'],
  ['gateway.lan:9000', 'gateway.lan'],
])('reads the address %s', (listen, host) => {
  expect(readSettings({ listen }, {}).listen).toEqual({ host, port: 9000 });
});

it.each(['http://gpu:9292', 'http://gpu:9292/', 'http://gpu:9292/v1/', 'http://gpu:9292/v1\r'])(
  'finds the root of the server at %j',
  (url) => {
    expect(readSettings({}, { TURNOUT_LLAMA_SWAP_URL: url }).node?.url).toBe('http://gpu:9292');
  },
);

it.each([
  ['LISTEN', 'localhost', /HOST:PORT/],
  ['LISTEN', ':70000', /HOST:PORT/],
  ['LLAMA_SWAP_URL', 'gpu:9292', /http or https/],
  ['LLAMA_SWAP_URL', 'http://me:pw@gpu', /^Take the credentials out/],
  ['LLAMA_SWAP_URL', 'http://gpu/v1/chat/completions', /root/],
  ['DRAIN_SECONDS', '30s', /TURNOUT_DRAIN_SECONDS must be a number/],
  ['LEASE_SECONDS', '0', /above 0/],
  ['LOG_LEVEL', 'verbose', /one of trace, debug/],
  ['STARTER', 'false', /one of on, off/],
])('refuses TURNOUT_%s=%s', (name, value, cause) => {
  expect(() => readSettings({}, { [`TURNOUT_${name}`]: value })).toThrow(cause);
});
