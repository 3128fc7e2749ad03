import { expect, test } from 'vitest';
import { redisAddress } from './redis-url.ts';

test.each(['/run/redis.sock', 'redis.internal:6379', 'redis://:p%2Fw@redis.internal/2?family=6'])(
  'leaves %s to ioredis',
  (url) => expect(redisAddress(url)).toEqual({ url, options: {} }),
);

test('names the server over TLS, unless it is an address', () => {
  expect(redisAddress('rediss://redis.internal').options.tls).toEqual({ servername: 'redis.internal' });
  expect(redisAddress('rediss://[::1]:6380').options.tls).toEqual({});
});

test('reads a list of sentinels', () => {
  const url = 'redis+sentinel://app:p%2Fw@rd@one,two:5000,[::1]:5001/main/3?sentinel_password=watch';
  expect(redisAddress(url).options).toMatchObject({
    sentinels: [
      { host: 'one', port: 26379 },
      { host: 'two', port: 5000 },
      { host: '::1', port: 5001 },
    ],
    name: 'main',
    db: 3,
    username: 'app',
    password: 'p/w@rd',
    sentinelPassword: 'watch',
    tls: undefined,
  });
});

test.each([
  ['redis://:hunter2/x@host', 'Percent-encode'],
  ['redis://:hunter2%@host', 'Percent-encode'],
  ['https://:hunter2@host', 'redis://:PASSWORD@HOST'],
  ['redis+sentinel://:hunter2@one,two', 'MASTER_NAME'],
  ['redis+sentinel://:hunter2@one,,two/main', 'MASTER_NAME'],
  ['redis://:hunter2@host?ca=/ca.pem', 'begin it with rediss'],
  ['rediss://:hunter2@host?ca=/no/such.pem', '/no/such.pem, the ca in REDIS_URL (ENOENT)'],
])('says what is wrong with %s, without its password', (url, cause) => {
  expect(() => redisAddress(url)).toThrow(cause);
  expect(() => redisAddress(url)).not.toThrow('hunter2');
});
