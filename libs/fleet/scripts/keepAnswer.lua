-- Stores an answer in one client's cache, and drops the oldest until the cache is within its size.
-- KEYS: the client's expiries, the client's sizes
-- ARGV: what the keys of its answers start with, the answer's name, the answer, its life in ms, the cache's size in bytes
-- What Redis itself spends on an entry counts too, or small answers would take several times the bound.
local OVERHEAD_BYTES = 400
-- Keeps one call short after the size was lowered. Later calls drop the rest.
local MOST_DROPS = 2000
local prefix, name, lifeMs, maxBytes = ARGV[1], ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local size = #ARGV[3] + OVERHEAD_BYTES
if size > maxBytes then return end

redis.call('SET', prefix .. name, ARGV[3], 'PX', lifeMs)
local total = redis.call('HINCRBY', KEYS[2], 'total', size - (redis.call('HGET', KEYS[2], name) or 0))
redis.call('HSET', KEYS[2], name, size)
local time = redis.call('TIME')
local nowMs = time[1] * 1000 + time[2] / 1000
redis.call('ZADD', KEYS[1], nowMs + lifeMs, name)

for _ = 1, MOST_DROPS do
  local oldest = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')
  if not oldest[1] or (total <= maxBytes and tonumber(oldest[2]) > nowMs) then break end
  total = redis.call('HINCRBY', KEYS[2], 'total', '-' .. (redis.call('HGET', KEYS[2], oldest[1]) or 1))
  redis.call('HDEL', KEYS[2], oldest[1])
  redis.call('ZREM', KEYS[1], oldest[1])
  redis.call('UNLINK', prefix .. oldest[1])
end

for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, math.max(lifeMs, redis.call('PTTL', key))) end
