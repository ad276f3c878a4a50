-- Deletes a session with its watches and messages. ARGV: now, user, session ref.
-- Returns false if the user has no such session, else the number of watches.
local user, session = ARGV[2], ARGV[3]

local watches = 0
for _, index in ipairs({LIVE, FINISHED}) do
  for _, ref in ipairs(redis.call('ZRANGE', index .. user, 0, -1)) do
    if redis.call('HGET', WATCH .. ref, 'session') == session then
      delete(ref)
      watches = watches + 1
    end
  end
end
delete(stream_of(session))
redis.call('ZREM', SESSIONS .. user, session)
redis.call('PUBLISH', CHANGES, session)
local existed = redis.call('DEL', SESSION .. session, OUTBOX .. session, SHARED_CAUSES .. session) > 0
return (existed or watches > 0) and watches
