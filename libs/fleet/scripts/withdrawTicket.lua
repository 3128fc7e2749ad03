-- Takes an attempt back, unless an executor has it already. Safe to run twice.
-- KEYS: ticket
-- ARGV: how long to remember the withdrawal in ms
-- Returns: '' if it will never be sent, the executor that has it, or nil if Redis knows nothing of it
if redis.call('HDEL', KEYS[1], 'body') == 1 then
  redis.call('HSET', KEYS[1], 'holder', '')
  redis.call('PEXPIRE', KEYS[1], ARGV[1])
end
return redis.call('HGET', KEYS[1], 'holder')
