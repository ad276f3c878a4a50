-- Records who has been told. ARGV: now, ref, token, told as JSON, attempts, delay or -1, and 1 if the task knew
-- that the trouble is over.
local ref, delay = ARGV[2], tonumber(ARGV[6])
local key = ALARM .. ref
if redis.call('HGET', key, 'token') ~= ARGV[3] then return end

redis.call('HDEL', key, 'token')
redis.call('HSET', key, 'told', ARGV[4], 'attempts', ARGV[5])
if ARGV[7] == '0' and redis.call('HEXISTS', key, 'recovered') == 1 then delay = 0 end
if delay >= 0 then
  redis.call('ZADD', ALARMS, stamp(now + delay), ref)
  return
end
redis.call('ZREM', ALARMS, ref)
if ARGV[4] == '[]' or ARGV[7] == '1' then redis.call('DEL', key) end
