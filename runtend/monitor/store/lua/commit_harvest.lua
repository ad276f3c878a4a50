-- Ends a harvest, and tells the session's digest what it took.
--
-- ARGV: now, the ref of the session's stream, the event as JSON
-- Keys: HARVESTING, HARVESTS, WATCH, STREAM, DIRTY, WAKE
-- Returns nothing.
local ref = ARGV[2]
local event = ARGV[3]

redis.call('DEL', HARVESTING .. ref)
redis.call('ZREM', HARVESTS, ref)
if redis.call('EXISTS', WATCH .. ref) == 0 then return end
append(ref, event)
wake_digest()
