-- Finds a cached answer, or else lets one caller in the fleet go and get it.
-- KEYS: the answer, its flight
-- ARGV: a claim's life in ms
-- Returns: the answer; 1 if the caller now has the claim; 0 if another has
return redis.call('GET', KEYS[1]) or (redis.call('SET', KEYS[2], '', 'PX', ARGV[1], 'NX') and 1 or 0)
