-- Lists what is pending for some sessions. ARGV: now, user, then session refs.
-- Returns {{{message ref, body, held}, ...}, questions}. A question is given out once; if lost, its deadline tells.
local pending, questions = {}, {}
for i = 3, #ARGV do
  local session = ARGV[i]
  -- A session that still polls is alive.
  if redis.call('EXPIRE', SESSION .. session, RETENTION_S) == 1 then
    redis.call('ZADD', SESSIONS .. ARGV[2], stamp(now), session)
    redis.call('EXPIRE', SESSIONS .. ARGV[2], RETENTION_S)
  end
  for _, question in ipairs(redis.call('HVALS', QUESTIONS .. session)) do
    table.insert(questions, question)
    redis.call('DEL', QUESTIONS .. session)
  end
  for _, message in ipairs(redis.call('LRANGE', OUTBOX .. session, 0, -1)) do
    local body, watch = unpack(redis.call('HMGET', MESSAGE .. message, 'body', 'watch'))
    if body then
      table.insert(pending, {message, body, redis.call('HEXISTS', WATCH .. watch, 'held')})
    else
      redis.call('LREM', OUTBOX .. session, 0, message) -- It expired with its watch.
    end
  end
end
return {pending, questions}
