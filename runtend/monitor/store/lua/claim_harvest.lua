-- Leases a session for a harvest. ARGV: now, ref, lease in seconds. Returns false for a repeat, else {spec, state}.
-- It has no token: a lesson is stored once by its id, so a late harvest need not be refused.
local ref = ARGV[2]
if has_expired(ref) then redis.call('ZREM', HARVESTS, ref) end
if not redis.call('ZSCORE', HARVESTS, ref) then return false end
if not redis.call('SET', HARVESTING .. ref, '1', 'NX', 'EX', ARGV[3]) then return false end
return redis.call('HMGET', WATCH .. ref, 'spec', 'state')
