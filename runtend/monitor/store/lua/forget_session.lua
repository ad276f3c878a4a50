-- Deletes a session with its watches and messages.
--
-- ARGV: now, the user, the session's ref
-- Keys: LIVE, FINISHED, SESSIONS, SESSION, OUTBOX, SHARED_CAUSES, CHANGES, and those of `delete`
-- Returns false if the user has no such session, or else the number of its watches.
local user = ARGV[2]
local session = ARGV[3]

local watches = 0
for _, index in ipairs({LIVE, FINISHED}) do
  for _, ref in ipairs(redis.call('ZRANGE', index .. user, 0, -1)) do
    if redis.call('HGET', WATCH .. ref, 'session') == session then
      delete(ref)
      watches = watches + 1
    end
  end
end

delete(session_stream(session))
redis.call('ZREM', SESSIONS .. user, session)
redis.call('PUBLISH', CHANGES, session)
local deleted_keys = redis.call('DEL', SESSION .. session, OUTBOX .. session, SHARED_CAUSES .. session)
if deleted_keys == 0 and watches == 0 then return false end
return watches
