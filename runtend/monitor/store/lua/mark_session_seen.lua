-- Notes that someone has seen how a session stands.
--
-- ARGV: now, the ref of the session's stream, its card's `standing`
-- Keys: WATCH, LISTED
local ref = ARGV[2]

if has_expired(ref) then return false end
redis.call('HSET', WATCH .. ref, 'noticed', ARGV[3])
relist(ref)
return true
