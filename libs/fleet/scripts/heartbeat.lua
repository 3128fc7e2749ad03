-- Renews one process's lease, drops the leases that have ended, and lists who is left.
-- KEYS: members, leases
-- ARGV: member, advert, lease in ms, 1 if it may drop others
-- Returns: {1 if the member was absent, {member, advert, ...}}
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- A full Redis refuses a script only if its first write adds data, and nobody may look dead because Redis is full.
redis.call('HDEL', KEYS[1], '')
local absent = redis.call('ZADD', KEYS[2], now + ARGV[3], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])

if ARGV[4] == '1' then
  for _, member in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], 0, now)) do
    redis.call('ZREM', KEYS[2], member)
    redis.call('HDEL', KEYS[1], member)
  end
end
return { absent, redis.call('HGETALL', KEYS[1]) }
