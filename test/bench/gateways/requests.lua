-- The requests that wrk sends. Each holds text that was never sent before.
-- Arguments: shape, model, a file of sentences, a file of source code (both escaped for JSON, one a line), a seed
local CONVERSATIONS, TOOLS, FIRST_TURNS, LAST_TURN = 16, 12, 34, 62
local shape, opening, sentences, sources, tools, system

local function lines(path)
  local all = {}
  for line in io.lines(path) do all[#all + 1] = line end
  return all
end

local function any(list) return list[math.random(#list)] end

local function text(bytes)
  local parts, size = { 'Case ' .. math.random(1e9) .. '.' }, 0
  while size < bytes do
    parts[#parts + 1] = any(sentences)
    size = size + #parts[#parts] + 1
  end
  return table.concat(parts, ' ')
end

function init(args)
  shape, sentences, sources = args[1], lines(args[3]), lines(args[4])
  math.randomseed(tonumber(args[5]))
  opening = '{"model":"' .. args[2] .. '","max_tokens":1000,' .. (shape == 'stream' and '"stream":true,' or '')
  system = '{"role":"system","content":"' .. text(8000) .. '"}'
  local list = {}
  for i = 1, TOOLS do
    list[i] = '{"type":"function","function":{"name":"tool_' .. i .. '","description":"' .. text(400) ..
      '","parameters":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}}'
  end
  tools = '"tools":[' .. table.concat(list, ',') .. '],'
  wrk.headers['Content-Type'] = 'application/json'
end

local function toolTurn()
  local id = math.random(1e9)
  return ',{"role":"assistant","content":null,"tool_calls":[{"id":"call_' .. id .. '","type":"function","function":' ..
    '{"name":"tool_1","arguments":"{\\"path\\":\\"src/' .. id .. '.ts\\"}"}}]},{"role":"tool","tool_call_id":"call_' ..
    id .. '","content":"// src/' .. id .. '.ts\\n' .. any(sources) .. '"}'
end

-- A conversation arrives with 90 KB of history that is all new, and grows by a tool call a turn to 150 KB.
local conversations, next = {}, 0
local function agentTurn()
  next = next % CONVERSATIONS + 1
  local turns = conversations[next]
  if not turns or #turns >= LAST_TURN then
    turns = { opening .. tools .. '"messages":[' .. system .. ',{"role":"user","content":"' .. text(300) .. '"}' }
    for i = 2, FIRST_TURNS + (conversations[next] and 0 or math.random(LAST_TURN - FIRST_TURNS)) do turns[i] = toolTurn() end
    conversations[next] = turns
  end
  turns[#turns + 1] = toolTurn()
  return table.concat(turns) .. ']}'
end

function request()
  if shape == 'agent' then return wrk.format('POST', nil, nil, agentTurn()) end
  return wrk.format('POST', nil, nil, opening .. '"messages":[{"role":"user","content":"' .. text(1900) .. '"}]}')
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('{"requests":%d,"seconds":%f,"medianMs":%f,"failed":%d}\n', summary.requests,
    summary.duration / 1e6, latency:percentile(50) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
