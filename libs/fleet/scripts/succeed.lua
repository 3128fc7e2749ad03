-- Passes a duty on, if it is still with the one that the caller saw.
-- KEYS: the duty's holder
-- ARGV: the holder that was seen (empty for none), the new one
-- Returns 1 if it was passed on.
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1
