-- Gives each attempt's body to the first executor that asks, so that no attempt is ever sent twice.
-- KEYS: leases, then the tickets, which have one owner
-- ARGV: executor, owner, how long to remember a claim in ms, this run of Redis
-- Returns: for each, the body, or nil if the attempt was claimed or withdrawn, is from another run, or its owner has died
local alive = redis.call('ZSCORE', KEYS[1], ARGV[2])
local bodies = {}
for i = 2, #KEYS do
  local body, run = unpack(redis.call('HMGET', KEYS[i], 'body', 'run'))
  bodies[i - 1] = false
  if body and (not run or run == ARGV[4]) then
    redis.call('HDEL', KEYS[i], 'body')
    redis.call('HSET', KEYS[i], 'holder', alive and ARGV[1] or '')
    redis.call('PEXPIRE', KEYS[i], ARGV[3])
    bodies[i - 1] = alive and body
  end
end
return bodies
