-- Leases a due check. ARGV: now, token, lease in seconds, ref, generation.
-- Returns false for a stale generation, a live lease or a countdown that came early. Otherwise it returns
-- {spec, state, contact_at, backlog, asking, answer, pulled_forward, when the last verdict was made if it is unread}.
local ref = ARGV[4]
local key = WATCH .. ref
local generation, token, expiry = unpack(redis.call('HMGET', key, 'generation', 'check_token', 'check_lease'))
if generation ~= ARGV[5] or (token and tonumber(expiry) > now) then return false end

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

-- The digest deletes an entry as it stores the state that holds it.
local entry, verdict_at = unpack(redis.call('HMGET', key, 'verdict_entry', 'verdict_at'))
local is_unread = entry and #redis.call('XRANGE', STREAM .. ref, entry, entry) > 0
table.insert(fields, is_unread and verdict_at)
return fields
