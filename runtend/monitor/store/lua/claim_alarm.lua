-- Leases an alarm that the reconciler has sent. ARGV: now, token, lease in seconds, ref.
-- Returns false for a repeat, else {body, raised at, recovered, told, attempts, its message's receipt, when its
-- session last polled}.
local ref = ARGV[4]
local key = ALARM .. ref
if redis.call('EXISTS', key) == 0 then redis.call('ZREM', ALARMS, ref) end
if redis.call('HDEL', key, 'sent') == 0 then return false end

take_lease(ALARM_LEASE, ref)
local body, at, recovered, told, attempts =
  unpack(redis.call('HMGET', key, 'body', 'at', 'recovered', 'told', 'attempts'))
local alarm, user = cjson.decode(body), owner(ref)
local receipt = type(alarm.message) == 'string' and redis.call('HGET', MESSAGE .. user .. '/' .. alarm.message, 'receipt')
local polled_at = redis.call('ZSCORE', SESSIONS .. user, user .. '/' .. alarm.session)
return {body, at, recovered, told, attempts, receipt, polled_at}
