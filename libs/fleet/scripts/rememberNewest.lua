-- Notes one value for some ids, and forgets the oldest ids beyond a limit.
-- KEYS: the values by id, the ids in order
-- ARGV: the most ids to keep, how long to keep them in ms, the value, ids...
for i = 4, #ARGV do
  if redis.call('HSET', KEYS[1], ARGV[i], ARGV[3]) == 1 and redis.call('LPUSH', KEYS[2], ARGV[i]) > tonumber(ARGV[1]) then
    redis.call('HDEL', KEYS[1], redis.call('RPOP', KEYS[2]))
  end
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('PEXPIRE', KEYS[2], ARGV[2])
