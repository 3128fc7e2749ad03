-- Turns the holds of a dead owner into spend, since nobody knows what its calls cost.
-- KEYS: leases, holders, the owner's holder hash
-- ARGV: owner
-- Returns: {meter key, the owner's part of it, ...}; empty if the owner is alive or held nothing
local owner = ARGV[1]
if redis.call('ZSCORE', KEYS[1], owner) then return {} end

redis.call('SREM', KEYS[2], owner)
redis.call('HDEL', KEYS[3], 'seq')
local parts = {}
for _, key in ipairs(redis.call('HKEYS', KEYS[3])) do
  local held = redis.call('HGET', key, 'h:' .. owner)
  if held and held ~= '0' then
    local batches = redis.call('HGET', key, 'b:' .. owner)
    redis.call('HDEL', key, 'h:' .. owner, 'b:' .. owner)
    if batches and batches ~= '0' then redis.call('HINCRBY', key, 'batches', '-' .. batches) end
    redis.call('HINCRBY', key, 'held', '-' .. held)
    redis.call('HINCRBY', key, 'spent', held)
    table.insert(parts, key)
    table.insert(parts, redis.call('HINCRBY', key, 's:' .. owner, held))
  end
end
redis.call('DEL', KEYS[3])
return parts
