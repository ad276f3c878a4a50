-- Records who has been told. Changes: told as JSON, attempts, again_in_s?, recovered (as claimed), keep.
local ref, changes = end_lease(ALARM_LEASE)
if not ref then return false end
local key = ALARM .. ref

redis.call('HSET', key, 'told', changes.told, 'attempts', changes.attempts)
-- A digest may have marked the recovery since the claim. It left the all-clear for this commit to schedule.
local recovered_meanwhile = not changes.recovered and redis.call('HEXISTS', key, 'recovered') == 1
local delay = recovered_meanwhile and 0 or changes.again_in_s
if delay then
  redis.call('ZADD', ALARMS, stamp(now + delay), ref)
else
  redis.call('ZREM', ALARMS, ref)
  if not changes.keep then redis.call('DEL', key) end
end
return true
