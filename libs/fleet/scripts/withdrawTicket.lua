-- Takes an attempt back, unless an executor has it already. Safe to run twice.
-- KEYS: ticket
-- ARGV: how long to remember the withdrawal in ms, this run of Redis
-- Returns: '' if it will never be sent, the executor that has it, or nil if Redis cannot tell
if redis.call('HDEL', KEYS[1], 'body') == 1 then
  if (redis.call('HGET', KEYS[1], 'run') or ARGV[2]) ~= ARGV[2] then
    redis.call('DEL', KEYS[1])
    return nil
  end
  redis.call('HSET', KEYS[1], 'holder', '')
  redis.call('PEXPIRE', KEYS[1], ARGV[1])
end
return redis.call('HGET', KEYS[1], 'holder')
