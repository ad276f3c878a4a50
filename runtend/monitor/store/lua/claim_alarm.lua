-- Leases an alarm for which the reconciler has sent a task.
--
-- ARGV: now, the lease's token, the lease in seconds, the alarm's ref
-- Keys: ALARM, ALARMS; it reads MESSAGE and SESSIONS
-- Returns false for a repeated task. Otherwise it returns {body, when it was raised, recovered, told, attempts, its
-- message's receipt, when its session last polled}.
local ref = ARGV[4]
local key = ALARM .. ref

if redis.call('EXISTS', key) == 0 then redis.call('ZREM', ALARMS, ref) end
if redis.call('HDEL', key, 'sent') == 0 then return false end

take_lease(ALARM_LEASE, ref)
local body, at, recovered, told, attempts =
  unpack(redis.call('HMGET', key, 'body', 'at', 'recovered', 'told', 'attempts'))
local alarm = cjson.decode(body)
local user = owner(ref)

local receipt = false
if type(alarm.message) == 'string' then
  receipt = redis.call('HGET', MESSAGE .. make_ref(user, alarm.message), 'receipt')
end
local polled_at = redis.call('ZSCORE', SESSIONS .. user, make_ref(user, alarm.session))
return {body, at, recovered, told, attempts, receipt, polled_at}
