-- Leaves a line for the desktop of a session's machine, and wakes the session's poll.
--
-- ARGV: now, the session's ref, the line
-- Keys: DESKTOP, CHANGES
local session = ARGV[2]

redis.call('RPUSH', DESKTOP .. session, ARGV[3])
redis.call('EXPIRE', DESKTOP .. session, DESKTOP_S)
redis.call('PUBLISH', CHANGES, session)
return true
