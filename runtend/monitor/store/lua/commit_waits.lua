-- Records what a user has been told of their waits, and when to look at those again.
--
-- ARGV: now, the user, the lease's token, the changes as JSON:
--   changed     a list of {stream, id, so_far, retry_in_s}. A wait with no retry is done with
--   again_in_s  when to look again, if at all
-- Keys: TELLING, WAITS_DUE, WAITS, WATCH
-- Returns false if the lease has passed to another worker.
local user, changes = end_lease(WAITS_LEASE)
if not user then return false end

for _, wait in ipairs(changes.changed) do
  local key = WATCH .. wait.stream
  if redis.call('HGET', key, 'wait') == wait.id then -- A digest may have begun the session's next wait since the claim.
    redis.call('HSET', key, 'wait_told', wait.so_far)
    if wait.retry_in_s then
      redis.call('HSET', key, 'wait_retry_at', stamp(now + wait.retry_in_s))
    else
      redis.call('HSET', key, 'wait_done', 1)
      redis.call('ZREM', WAITS .. user, wait.stream)
    end
  end
end

local delay = changes.again_in_s
if redis.call('HEXISTS', TELLING .. user, 'again') == 1 then delay = 0 end
redis.call('DEL', TELLING .. user)
if delay then
  redis.call('ZADD', WAITS_DUE, stamp(now + delay), user)
else
  redis.call('ZREM', WAITS_DUE, user)
end
return true
