-- Deletes a user's watches, sessions, baselines, ratings and choices.
--
-- ARGV: now, the user
-- Keys: the user's LIVE, FINISHED, SESSIONS, BASELINES, RATINGS, PREFERENCES, MUTES and MACHINES; each session's
--   SESSION, OUTBOX and SHARED_CAUSES; and those of `delete`
-- Returns true.
local user = ARGV[2]

for _, index in ipairs({LIVE, FINISHED}) do
  for _, ref in ipairs(redis.call('ZRANGE', index .. user, 0, -1)) do delete(ref) end
end
for _, session in ipairs(redis.call('ZRANGE', SESSIONS .. user, 0, -1)) do
  delete(session_stream(session))
  redis.call('DEL', SESSION .. session, OUTBOX .. session, SHARED_CAUSES .. session)
end
for _, prefix in ipairs({SESSIONS, BASELINES, RATINGS, PREFERENCES, MUTES, MACHINES}) do
  redis.call('DEL', prefix .. user)
end
return true
