-- Adds what one API process has let a token use to what all of them have. Each limit has a mark, which is the time
-- until which that limit is used up.
--
-- ARGV: now, the token's hash, then a cost in seconds for each limit
-- Keys: MARKS
-- Returns how far ahead of the clock each limit's mark is.
local key = MARKS .. ARGV[2]
local costs = {unpack(ARGV, 3)}

local ahead = {}
local furthest = 0
for limit, cost in ipairs(costs) do
  local field = integer(limit)
  local before = tonumber(redis.call('HGET', key, field) or 0)
  local mark = math.max(before, now) + tonumber(cost)
  redis.call('HSET', key, field, stamp(mark))
  table.insert(ahead, stamp(mark - now))
  furthest = math.max(furthest, mark - now)
end
redis.call('EXPIRE', key, integer(math.ceil(furthest) + 1))
return ahead
