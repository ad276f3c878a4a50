-- Counts one call to the judge against the rate limit and the day's budgets, or counts nothing. The test and the count
-- are one step, or many workers would each take the last call.
--
-- ARGV: now, the judge's PAUSE key, the day's SPEND key, the user, the call's tokens, the calls allowed a minute, then
--   four budgets: the team's calls and tokens, and the user's. A budget of -1 is unlimited.
-- Keys: SPEND, RATE; it reads PAUSE
-- Returns {'ok'}, {'paused', the pause as JSON}, {'spent', which budget, from 1} or {'busy', seconds to wait}.
local pause_key = ARGV[2]
local spend_key = ARGV[3]
local user = ARGV[4]
local tokens = ARGV[5]
local calls_per_minute = tonumber(ARGV[6])
local budgets = {
  {counter = 'calls', cost = 1, limit = tonumber(ARGV[7])},
  {counter = 'tokens', cost = tonumber(tokens), limit = tonumber(ARGV[8])},
  {counter = 'calls:' .. user, cost = 1, limit = tonumber(ARGV[9])},
  {counter = 'tokens:' .. user, cost = tonumber(tokens), limit = tonumber(ARGV[10])},
}
local RATE_MARK_LIFE_S = 3600

local pause = redis.call('GET', pause_key)
if pause and cjson.decode(pause).ends > now then return {'paused', pause} end

for which, budget in ipairs(budgets) do
  if budget.limit >= 0 then
    local spent = tonumber(redis.call('HGET', spend_key, budget.counter) or 0)
    if spent + budget.cost > budget.limit then return {'spent', which} end
  end
end

-- Each call pushes a mark forward by its share of the minute. The mark may run a little ahead of the clock.
local mark = math.max(tonumber(redis.call('GET', RATE) or 0), now)
if mark - now > BURST_S then return {'busy', stamp(mark - now - BURST_S)} end
redis.call('SET', RATE, string.format('%.6f', mark + 60 / calls_per_minute), 'EX', RATE_MARK_LIFE_S)

redis.call('HINCRBY', spend_key, 'calls', 1)
redis.call('HINCRBY', spend_key, 'calls:' .. user, 1)
redis.call('HINCRBY', spend_key, 'tokens', tokens)
redis.call('HINCRBY', spend_key, 'tokens:' .. user, tokens)
redis.call('EXPIRE', spend_key, RETENTION_S)
return {'ok'}
