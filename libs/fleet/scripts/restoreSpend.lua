-- Raises each owner's part of a meter to what the journal shows. Safe to run any number of times.
-- KEYS: epoch, pause, then the meters, one for each part
-- ARGV: epoch, how long to grant no holds if the epoch is new (ms; 0 for not at all), a meter's life in ms,
--       then an owner and an amount for each part
for i = 3, #KEYS do
  local field, amount = 's:' .. ARGV[2 * i - 2], ARGV[2 * i - 1]
  local missing = amount - (redis.call('HGET', KEYS[i], field) or 0)
  if missing > 0 then
    redis.call('HSET', KEYS[i], field, amount)
    redis.call('HINCRBY', KEYS[i], 'spent', string.format('%.0f', missing))
    redis.call('PEXPIRE', KEYS[i], ARGV[3])
  end
end
if redis.call('GETSET', KEYS[1], ARGV[1]) ~= ARGV[1] and ARGV[2] ~= '0' then
  redis.call('SET', KEYS[2], '', 'PX', ARGV[2])
end
