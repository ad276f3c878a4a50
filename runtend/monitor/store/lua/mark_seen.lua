-- Notes that someone has seen how a watch or a session stands.
--
-- ARGV: now, the stream's ref, its `standing`
-- Keys: WATCH, LISTED
local ref = ARGV[2]

if has_expired(ref) then return false end
redis.call('HSET', WATCH .. ref, 'noticed', ARGV[3])
relist(ref)
return true
