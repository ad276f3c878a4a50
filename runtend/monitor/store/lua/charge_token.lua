-- Adds what one API process has let a token use to what all have. ARGV: now, the token's hash, then a cost in seconds
-- for each of its limits. Returns how far ahead of the clock each limit's mark is.
local key, ahead, furthest = MARKS .. ARGV[2], {}, 0
for i = 3, #ARGV do
  local mark = math.max(tonumber(redis.call('HGET', key, string.format('%d', i - 2)) or 0), now) + tonumber(ARGV[i])
  redis.call('HSET', key, string.format('%d', i - 2), stamp(mark))
  table.insert(ahead, stamp(mark - now))
  furthest = math.max(furthest, mark - now)
end
redis.call('EXPIRE', key, string.format('%d', math.ceil(furthest) + 1))
return ahead
