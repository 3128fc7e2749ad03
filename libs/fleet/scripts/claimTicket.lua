-- Gives an attempt's body to the first executor that asks, so that no attempt is ever sent twice.
-- KEYS: ticket, leases
-- ARGV: executor, owner, how long to remember the claim in ms, this run of Redis
-- Returns: the body, or nil if the attempt was claimed or withdrawn, is from another run, or its owner has died
local body, run = unpack(redis.call('HMGET', KEYS[1], 'body', 'run'))
if not body or (run and run ~= ARGV[4]) then return nil end
redis.call('HDEL', KEYS[1], 'body')
local alive = redis.call('ZSCORE', KEYS[2], ARGV[2])
redis.call('HSET', KEYS[1], 'holder', alive and ARGV[1] or '')
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return alive and body
