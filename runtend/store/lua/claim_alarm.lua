-- Leases an alarm that the reconciler has sent. ARGV: now, ref, token, lease in seconds.
-- Returns false for a repeat, else {body, raised at, recovered, told, attempts, its message's receipt, agent there}.
local ref = ARGV[2]
local key = ALARM .. ref
if redis.call('EXISTS', key) == 0 then redis.call('ZREM', ALARMS, ref) end
if redis.call('HDEL', key, 'sent') == 0 then return false end

redis.call('HSET', key, 'token', ARGV[3])
redis.call('ZADD', ALARMS, stamp(now + tonumber(ARGV[4])), ref)
local body, at, recovered, told, attempts =
  unpack(redis.call('HMGET', key, 'body', 'at', 'recovered', 'told', 'attempts'))
local alarm, user = cjson.decode(body), owner(ref)
local receipt = type(alarm.message) == 'string' and redis.call('HGET', MESSAGE .. user .. '/' .. alarm.message, 'receipt')
-- An agent is there if its link was still asking for its mail a while after the alarm.
local heard = tonumber(redis.call('ZSCORE', SESSIONS .. user, user .. '/' .. alarm.session) or 0)
return {body, at, recovered, told, attempts, receipt, heard > tonumber(at) + 20 and 1 or 0}
