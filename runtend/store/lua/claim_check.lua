-- Leases a due check. ARGV: now, ref, generation, token, lease in seconds.
-- Returns false for a stale generation or a live lease, else {spec, state, contact_at, backlog}.
local ref = ARGV[2]
local key = WATCH .. ref
local generation, token, lease = unpack(redis.call('HMGET', key, 'generation', 'check_token', 'check_lease'))
if generation ~= ARGV[3] or (token and tonumber(lease) > now) then return false end

observe('check_lateness', now - tonumber(redis.call('HGET', key, 'due_at') or now))
local expiry = stamp(now + tonumber(ARGV[5]))
redis.call('HSET', key, 'check_token', ARGV[4], 'check_lease', expiry)
redis.call('HDEL', key, 'check_again')
redis.call('ZADD', DUE, expiry, ref) -- If this worker dies, the reconciler sends the check again.
return redis.call('HMGET', key, 'spec', 'state', 'contact_at', 'backlog')
