-- Raises each owner's part of a meter to what the journal shows. Safe to run any number of times.
-- KEYS: epoch, pause, then the meters, one for each part
-- ARGV: epoch, how long to grant no holds if the epoch is new (ms; 0 for not at all),
--       then for each part its owner, its amount, what it holds if it is a reservation (else -1), its meter's life in ms
for i = 3, #KEYS do
  local owner, amount, reserved, lifeMs = unpack(ARGV, 4 * i - 9, 4 * i - 6)
  local field, held = 's:' .. owner, redis.call('HGET', KEYS[i], 'h:' .. owner)
  -- A reservation that Redis knows may have been settled since the journal was read, so it is never raised.
  if reserved ~= '-1' and (not held or reserved == '0') then
    local change = string.format('%.0f', reserved - (held or 0))
    redis.call('HSET', KEYS[i], 'h:' .. owner, reserved, 'b:' .. owner, reserved)
    redis.call('HINCRBY', KEYS[i], 'held', change)
    redis.call('HINCRBY', KEYS[i], 'batches', change)
    redis.call('PEXPIRE', KEYS[i], lifeMs)
  end
  local missing = amount - (redis.call('HGET', KEYS[i], field) or 0)
  if missing > 0 then
    redis.call('HSET', KEYS[i], field, amount)
    redis.call('HINCRBY', KEYS[i], 'spent', string.format('%.0f', missing))
    redis.call('PEXPIRE', KEYS[i], lifeMs)
  end
end
if redis.call('GETSET', KEYS[1], ARGV[1]) ~= ARGV[1] and ARGV[2] ~= '0' then
  redis.call('SET', KEYS[2], '', 'PX', ARGV[2])
end
