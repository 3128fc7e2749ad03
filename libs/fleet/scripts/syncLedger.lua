-- Records one owner's spend and holds, then grants it as many new holds as the budgets allow.
-- The owner states totals, not changes, so a call that is lost, late or repeated counts nothing twice.
-- KEYS: epoch, pause, holders, the owner's holder hash, then the meters
-- ARGV: owner, epoch, sequence number, a meter's life in ms,
--       JSON [[spent, held, held for batches, a brief meter's own life in ms or else 0] for each meter],
--       JSON [[least, most, is for a batch, waits since, then for each meter its number, limit and share] for each ask]
--       (meters count from 1; a time or a limit of -1 is none; the share is of what is left),
--       1 if the owner is a reservation
-- Returns: nil if spend must first be restored; else for each ask the amount held, -1 to wait, or -1 - n if the limit
--          on its nth meter is spent
local FIRST_METER, WAIT = 4, -1
-- A meter's turn belongs to the owner whose live ask has waited longest for room on it. Later asks of other owners
-- wait too. It lasts until that owner's next call, or this long.
local TURN_MS = 2000
local owner, isReservation = ARGV[1], ARGV[7] == '1'
local function whole(number) return string.format('%.0f', number) end

if redis.call('GET', KEYS[1]) ~= ARGV[2] then return nil end
if tonumber(redis.call('HGET', KEYS[4], 'seq') or 0) > tonumber(ARGV[3]) then return {} end

-- A full Redis refuses a script only if its first write adds data, and spend must be recorded even then.
redis.call('HDEL', KEYS[4], 'seq')
redis.call('HSET', KEYS[4], 'seq', ARGV[3])
-- Only those among the holders can lapse.
if isReservation then redis.call('PEXPIRE', KEYS[4], ARGV[4]) else redis.call('SADD', KEYS[3], owner) end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local meters = {}
for i, own in ipairs(cjson.decode(ARGV[5])) do
  local was = redis.call('HMGET', KEYS[FIRST_METER + i], 'spent', 'held', 's:' .. owner, 'h:' .. owner,
    'batches', 'b:' .. owner, 'turn', 'turnSince', 'turnEnds')
  local othersTurn = was[7] and was[7] ~= owner and tonumber(was[9]) > now
  if was[7] and not othersTurn then redis.call('HDEL', KEYS[FIRST_METER + i], 'turn', 'turnSince', 'turnEnds') end
  meters[i] = {
    spent = (was[1] or 0) - (was[3] or 0) + own[1],
    held = (was[2] or 0) - (was[4] or 0) + own[2],
    batches = (was[5] or 0) - (was[6] or 0) + own[3],
    ownSpent = own[1],
    ownHeld = own[2],
    ownBatches = own[3],
    known = was[4],
    briefMs = own[4],
    turnSince = othersTurn and tonumber(was[8]) or math.huge,
  }
end

local paused = redis.call('EXISTS', KEYS[2]) == 1

local function grant(ask)
  local least, amount, forBatch = ask[1], ask[2], ask[3]
  local since = (forBatch or ask[4] < 0) and math.huge or ask[4]
  local function allowed(i) return math.floor((ask[i + 1] - meters[ask[i]].spent) * ask[i + 2]) end
  for i = 5, #ask, 3 do
    if ask[i + 1] >= 0 then
      if allowed(i) < least then return -1 - (i - 2) / 3 end
      -- Batches may hold their part for hours, so an ask makes do with the rest if it can.
      amount = math.min(amount, math.max(least, allowed(i) - meters[ask[i]].batches))
    end
  end
  for i = 5, #ask, 3 do
    local meter = meters[ask[i]]
    local full = meter.blocked or meter.turnSince < since or meter.spent + meter.held + amount > ask[i + 1]
    if forBatch then full = full or meter.batchesBlocked or meter.batches + amount > allowed(i) end
    if ask[i + 1] >= 0 and (paused or full) then
      -- Later asks wait too, or small ones would starve a large one.
      meter[forBatch and 'batchesBlocked' or 'blocked'] = true
      -- One that must outwait batches does not stop the whole fleet meanwhile.
      if since < meter.turnSince and amount + meter.batches <= allowed(i) then
        meter.turnSince, meter.takesTurn = since, true
      end
      return WAIT
    end
  end
  for i = 5, #ask, 3 do
    local meter = meters[ask[i]]
    meter.held, meter.ownHeld = meter.held + amount, meter.ownHeld + amount
    if forBatch then meter.batches, meter.ownBatches = meter.batches + amount, meter.ownBatches + amount end
  end
  return amount
end

local results = {}
for i, ask in ipairs(cjson.decode(ARGV[6])) do results[i] = grant(ask) end
-- A reservation that was never granted leaves no trace.
if isReservation and (results[1] or 0) < 0 and not meters[1].known then return results end

for i, meter in ipairs(meters) do
  local key = KEYS[FIRST_METER + i]
  redis.call('HSET', key, 'spent', whole(meter.spent), 'held', whole(meter.held), 'batches', whole(meter.batches),
    's:' .. owner, whole(meter.ownSpent), 'h:' .. owner, whole(meter.ownHeld), 'b:' .. owner, whole(meter.ownBatches))
  if meter.takesTurn then
    redis.call('HSET', key, 'turn', owner, 'turnSince', whole(meter.turnSince), 'turnEnds', whole(now + TURN_MS))
  end
  redis.call('PEXPIRE', key, meter.briefMs > 0 and whole(meter.briefMs) or ARGV[4])
  if meter.briefMs > 0 and meter.spent == 0 and meter.held == 0 then redis.call('DEL', key) end
  if meter.ownHeld > 0 then redis.call('HSET', KEYS[4], key, '') else redis.call('HDEL', KEYS[4], key) end
end
return results
