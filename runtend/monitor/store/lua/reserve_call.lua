-- Counts one judge call against the limiter and the day's budgets, or counts nothing.
-- ARGV: now, pause key, spend key, user, tokens, calls a minute, then the limits on the team's calls and
-- tokens and on the user's, each -1 for none. Returns {'ok'}, {'paused', the pause}, {'spent', which limit}
-- or {'busy', seconds}. The test and the count are one step, or many workers would each take the last call.
local spend, user, tokens = ARGV[3], ARGV[4], tonumber(ARGV[5])

local pause = redis.call('GET', ARGV[2])
if pause and cjson.decode(pause).ends > now then return {'paused', pause} end

local counters = {{'calls', 1}, {'tokens', tokens}, {'calls:' .. user, 1}, {'tokens:' .. user, tokens}}
for i, counter in ipairs(counters) do
  local limit = tonumber(ARGV[6 + i])
  if limit >= 0 and tonumber(redis.call('HGET', spend, counter[1]) or 0) + counter[2] > limit then
    return {'spent', i}
  end
end

-- Each call pushes a mark forward by its share of the minute. The mark may run a little ahead of the clock.
local mark = math.max(tonumber(redis.call('GET', RATE) or 0), now)
if mark - now > BURST_S then return {'busy', stamp(mark - now - BURST_S)} end
redis.call('SET', RATE, string.format('%.6f', mark + 60 / tonumber(ARGV[6])), 'EX', 3600)

redis.call('HINCRBY', spend, 'calls', 1)
redis.call('HINCRBY', spend, 'calls:' .. user, 1)
redis.call('HINCRBY', spend, 'tokens', ARGV[5])
redis.call('HINCRBY', spend, 'tokens:' .. user, ARGV[5])
redis.call('EXPIRE', spend, RETENTION_S)
return {'ok'}
