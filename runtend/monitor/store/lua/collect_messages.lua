-- Lists the messages, questions and desktop lines that wait for some sessions, and notes that those sessions are alive.
--
-- ARGV: now, the user, then the sessions' refs
-- Keys: SESSION, SESSIONS, QUESTIONS, DESKTOP, OUTBOX, LISTED; it reads MESSAGE and WATCH
-- Returns {messages, questions, lines}. A message is {ref, body, 1 if it is held}.
local user = ARGV[2]
local FIRST_SESSION = 3

local messages = {}
local questions = {}
local lines = {}

local function keep_alive(session)
  if redis.call('EXPIRE', SESSION .. session, RETENTION_S) == 0 then return end
  relist_if_back(session_stream(session), redis.call('ZSCORE', SESSIONS .. user, session))
  redis.call('ZADD', SESSIONS .. user, stamp(now), session)
  redis.call('EXPIRE', SESSIONS .. user, RETENTION_S)
end

-- A question is given out once. If it is lost on the way, its check goes on at the deadline.
local function take_questions(session)
  for _, question in ipairs(redis.call('HVALS', QUESTIONS .. session)) do
    table.insert(questions, question)
    redis.call('DEL', QUESTIONS .. session)
  end
end

local function take_lines(session)
  for _, line in ipairs(redis.call('LRANGE', DESKTOP .. session, 0, -1)) do
    table.insert(lines, line)
    redis.call('DEL', DESKTOP .. session)
  end
end

local function list_messages(session)
  for _, message in ipairs(redis.call('LRANGE', OUTBOX .. session, 0, -1)) do
    local body, watch = unpack(redis.call('HMGET', MESSAGE .. message, 'body', 'watch'))
    if body then
      table.insert(messages, {message, body, redis.call('HEXISTS', WATCH .. watch, 'held')})
    else
      redis.call('LREM', OUTBOX .. session, 0, message) -- It expired with its watch.
    end
  end
end

for i = FIRST_SESSION, #ARGV do
  local session = ARGV[i]
  keep_alive(session)
  take_questions(session)
  take_lines(session)
  list_messages(session)
end
return {messages, questions, lines}
