-- Gives each attempt's body to the first executor that asks, so that no attempt is ever sent twice.
-- KEYS: leases, then the tickets, which have one owner
-- ARGV: executor, owner, how long to remember a claim in ms, this run of Redis, a token that names this claim
-- Returns: for each, the body, or nil if the attempt was claimed or withdrawn, is from another run, or its owner has died;
--          '' if this very claim has taken it before
local alive = redis.call('ZSCORE', KEYS[1], ARGV[2])
local bodies = {}
for i = 2, #KEYS do
  local body, run, holder, token = unpack(redis.call('HMGET', KEYS[i], 'body', 'run', 'holder', 'token'))
  bodies[i - 1] = holder == ARGV[1] and token == ARGV[5] and ''
  if body and (not run or run == ARGV[4]) then
    redis.call('HDEL', KEYS[i], 'body')
    redis.call('HSET', KEYS[i], 'holder', alive and ARGV[1] or '', 'token', ARGV[5])
    redis.call('PEXPIRE', KEYS[i], ARGV[3])
    bodies[i - 1] = alive and body
  end
end
return bodies
