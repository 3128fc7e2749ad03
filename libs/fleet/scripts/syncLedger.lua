-- Records one owner's spend and holds, then grants it as many new holds as the budgets allow.
-- The owner states totals, not changes, so a call that is lost, late or repeated counts nothing twice.
-- KEYS: epoch, pause, holders, the owner's holder hash, then the meters
-- ARGV: owner, epoch, sequence number, a meter's life in ms,
--       JSON [[spent, held] for each meter], JSON [[least, most, meter, limit, meter, limit, ...] for each ask]
--       (meters count from 1; a limit of -1 is none)
-- Returns: nil if spend must first be restored; else for each ask the amount held, -1 to wait, or -1 - n if the limit
--          on its nth meter is spent
local FIRST_METER, WAIT = 4, -1
local owner = ARGV[1]
local function whole(number) return string.format('%.0f', number) end

if redis.call('GET', KEYS[1]) ~= ARGV[2] then return nil end
if tonumber(redis.call('HGET', KEYS[4], 'seq') or 0) > tonumber(ARGV[3]) then return {} end

-- A full Redis refuses a script only if its first write adds data, and spend must be recorded even then.
redis.call('HDEL', KEYS[4], 'seq')
redis.call('HSET', KEYS[4], 'seq', ARGV[3])
redis.call('SADD', KEYS[3], owner)

local meters = {}
for i, own in ipairs(cjson.decode(ARGV[5])) do
  local was = redis.call('HMGET', KEYS[FIRST_METER + i], 'spent', 'held', 's:' .. owner, 'h:' .. owner)
  meters[i] = {
    spent = (was[1] or 0) - (was[3] or 0) + own[1],
    held = (was[2] or 0) - (was[4] or 0) + own[2],
    ownSpent = own[1],
    ownHeld = own[2],
  }
end

local paused = redis.call('EXISTS', KEYS[2]) == 1

local function grant(ask)
  local amount = ask[2]
  for i = 3, #ask, 2 do
    if ask[i + 1] >= 0 then
      local left = ask[i + 1] - meters[ask[i]].spent
      if left < ask[1] then return -1 - (i - 1) / 2 end
      amount = math.min(amount, left)
    end
  end
  for i = 3, #ask, 2 do
    local meter = meters[ask[i]]
    if ask[i + 1] >= 0 and (paused or meter.blocked or meter.spent + meter.held + amount > ask[i + 1]) then
      -- Later asks wait too, or small ones would starve a large one.
      meter.blocked = true
      return WAIT
    end
  end
  for i = 3, #ask, 2 do
    local meter = meters[ask[i]]
    meter.held, meter.ownHeld = meter.held + amount, meter.ownHeld + amount
  end
  return amount
end

local results = {}
for i, ask in ipairs(cjson.decode(ARGV[6])) do results[i] = grant(ask) end

for i, meter in ipairs(meters) do
  local key = KEYS[FIRST_METER + i]
  redis.call('HSET', key, 'spent', whole(meter.spent), 'held', whole(meter.held),
    's:' .. owner, whole(meter.ownSpent), 'h:' .. owner, whole(meter.ownHeld))
  redis.call('PEXPIRE', key, ARGV[4])
  if meter.ownHeld > 0 then redis.call('HSET', KEYS[4], key, '') else redis.call('HDEL', KEYS[4], key) end
end
return results
