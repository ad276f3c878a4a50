-- Appends a person's request or rating to the stream of a live watch or of a session.
--
-- ARGV: now, the stream's ref, the event as JSON
-- Keys: WATCH, STREAM, DIRTY, WAKE
-- Returns whether the watch or session is live.
local ref = ARGV[2]
local event = ARGV[3]

if has_expired(ref) or redis.call('HEXISTS', WATCH .. ref, 'finished') == 1 then return false end
append(ref, event)
wake_digest()
return true
