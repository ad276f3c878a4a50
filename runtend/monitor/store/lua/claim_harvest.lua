-- Leases a session for a harvest. This lease has no token: a lesson is stored once by its id, so a late harvest need
-- not be refused.
--
-- ARGV: now, the ref of the session's stream, the lease in seconds
-- Keys: HARVESTS, HARVESTING; it reads WATCH
-- Returns false for a repeated task, or else {spec, state}.
local ref = ARGV[2]
local lease_s = ARGV[3]

if has_expired(ref) then redis.call('ZREM', HARVESTS, ref) end
if not redis.call('ZSCORE', HARVESTS, ref) then return false end
if not redis.call('SET', HARVESTING .. ref, '1', 'NX', 'EX', lease_s) then return false end
return redis.call('HMGET', WATCH .. ref, 'spec', 'state')
