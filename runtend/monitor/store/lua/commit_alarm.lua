-- Records who has been told of an alarm, and when to look at it again.
--
-- ARGV: now, the alarm's ref, the lease's token, the changes as JSON:
--   told        the destinations that have been reached, as JSON
--   attempts    how many tries have failed
--   again_in_s  when to look again, if at all
--   recovered   whether the job had recovered when the alarm was claimed
--   keep        whether to keep the alarm although nothing is due
-- Keys: ALARM, ALARMS
-- Returns false if the lease has passed to another worker.
local ref, changes = end_lease(ALARM_LEASE)
if not ref then return false end
local key = ALARM .. ref

redis.call('HSET', key, 'told', changes.told, 'attempts', changes.attempts)

-- A digest may have marked the recovery since the claim. It has then left the all-clear for this commit to schedule.
local delay = changes.again_in_s
if not changes.recovered and redis.call('HEXISTS', key, 'recovered') == 1 then delay = 0 end

if delay then
  redis.call('ZADD', ALARMS, stamp(now + delay), ref)
else
  redis.call('ZREM', ALARMS, ref)
  if not changes.keep then redis.call('DEL', key) end
end
return true
