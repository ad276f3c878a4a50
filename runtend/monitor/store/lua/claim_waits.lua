-- Leases the telling of a user's waits, for which the reconciler has sent a task.
--
-- ARGV: now, the lease's token, the lease in seconds, the user
-- Keys: TELLING, WAITS_DUE, WAITS; it reads WATCH
-- Returns false for a repeated task, or if nothing waits. Otherwise it returns a row for each wait: {its stream's ref,
-- its id, when it began, how far its telling has got, when to retry that, whether the stream has unread events}.
local user = ARGV[4]

if redis.call('HDEL', TELLING .. user, 'sent') == 0 then return false end

local rows = {}
for _, ref in ipairs(redis.call('ZRANGE', WAITS .. user, 0, -1)) do
  local id, so_far, retry_at, unread_since =
    unpack(redis.pcall('HMGET', WATCH .. ref, 'wait', 'wait_told', 'wait_retry_at', 'unread_since'))
  if id then
    table.insert(rows, {ref, id, redis.call('ZSCORE', WAITS .. user, ref), so_far, retry_at, unread_since})
  else
    redis.call('ZREM', WAITS .. user, ref) -- Its session has expired, been forgotten or been damaged.
  end
end

if #rows == 0 then
  redis.call('ZREM', WAITS_DUE, user)
  redis.call('DEL', TELLING .. user)
  return false
end
take_lease(WAITS_LEASE, user)
return rows
