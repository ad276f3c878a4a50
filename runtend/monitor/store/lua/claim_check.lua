-- Leases a check that is due.
--
-- ARGV: now, the lease's token, the lease in seconds, the stream's ref, the generation that the task was sent for
-- Keys: WATCH, DUE, METRICS; it reads STREAM
-- Returns false if the task is outdated or early, or another worker has the check. Otherwise it returns {spec, state,
-- contact_at, backlog, asking, answer, pulled_forward, when the last verdict was made if no digest has read it yet}.
local ref = ARGV[4]
local sent_for = ARGV[5]
local key = WATCH .. ref

local generation, token, expiry = unpack(redis.call('HMGET', key, 'generation', 'check_token', 'check_lease'))
local is_leased = token and tonumber(expiry) > now
if generation ~= sent_for or is_leased then return false end

-- A countdown runs on a worker's clock, and after a failover it may have been sent for another time.
local due_at = tonumber(redis.call('HGET', key, 'due_at') or stamp(now))
if tonumber(stamp(now)) < due_at then
  table.insert(tasks, {'check', ref, tonumber(generation), tostring(due_at - now)})
  return false
end

observe('check_lateness', now - due_at)
redis.call('HSET', key, 'check_lease', take_lease(CHECK_LEASE, ref))
redis.call('HDEL', key, 'check_again')
local fields = redis.call('HMGET', key, 'spec', 'state', 'contact_at', 'backlog', 'asking', 'answer', 'pulled_forward')

-- A verdict that is still on the stream is unread, since the digest deletes each entry as it stores the new state.
local entry, verdict_at = unpack(redis.call('HMGET', key, 'verdict_entry', 'verdict_at'))
local unread_since = false
if entry and #redis.call('XRANGE', STREAM .. ref, entry, entry) > 0 then unread_since = verdict_at end
table.insert(fields, unread_since)
return fields
