-- Stores a watch's new state together with its messages. ARGV: now, ref, token, state, changes as JSON.
-- Returns false if the lease has passed to another digest, else the generation of a check to send, or 0.
local ref, changes = ARGV[2], cjson.decode(ARGV[5])
local key = WATCH .. ref
if redis.call('HGET', key, 'digest_token') ~= ARGV[3] then return false end
local user, session = owner(ref), redis.call('HGET', key, 'session')

local function receipt(message)
  return redis.call('HGET', MESSAGE .. message, 'receipt')
end

local function withdraw(message)
  local before = receipt(message)
  if before == 'queued' or before == 'delivered' then settle(message, 'withdrawn') end
end

local function forget(message)
  withdraw(message)
  redis.call('DEL', MESSAGE .. message)
end

-- A judge's outage hits all of a session's watches. The first to notice its start or its end speaks for all.
local function is_first_to_tell(message)
  local told = TOLD .. message.to
  if message.follows then
    message.follows = redis.call('HGET', told, message.once)
    return redis.call('HDEL', told, message.once) == 1
  end
  local first = redis.call('HSETNX', told, message.once, message.ref) == 1
  if first then redis.call('EXPIRE', told, 24 * 3600) end
  return first
end

local function post(message)
  if message.once and not is_first_to_tell(message) then return end
  local first = message.receipt
  -- Trouble that nobody heard of needs no all-clear.
  if message.follows and receipt(message.follows) == 'queued' then
    withdraw(message.follows)
    first = 'withdrawn'
  end
  redis.call('HSET', MESSAGE .. message.ref,
    'body', message.body, 'receipt', first, 'at', stamp(now), 'session', message.to, 'watch', ref)
  if redis.call('RPUSH', SAID .. ref, message.ref) > KEPT_MESSAGES then
    forget(redis.call('LPOP', SAID .. ref))
  end
  if first ~= 'queued' then return end
  local outbox = OUTBOX .. message.to
  if redis.call('RPUSH', outbox, message.ref) > MAX_PENDING_MESSAGES then
    withdraw(redis.call('LPOP', outbox))
  end
  redis.call('EXPIRE', outbox, RETENTION_S)
  redis.call('PUBLISH', BELL, message.to)
end

local function start_retention()
  for _, message in ipairs(redis.call('LRANGE', SAID .. ref, 0, -1)) do
    redis.call('EXPIRE', MESSAGE .. message, RETENTION_S)
  end
  for _, prefix in ipairs({WATCH, CHECKS, SAID}) do redis.call('EXPIRE', prefix .. ref, RETENTION_S) end
end

local function finish()
  redis.call('HSET', key, 'finished', 1)
  redis.call('HDEL', key, 'due_at', 'check_token', 'held', 'unread_since', 'unread_bytes')
  redis.call('HINCRBY', key, 'generation', 1)
  redis.call('DEL', STREAM .. ref)
  for _, set in ipairs({DIRTY, URGENT, DUE, DUE_SINCE, CONTACT, LIVE .. user}) do redis.call('ZREM', set, ref) end
  start_retention()
  local finished = FINISHED .. user
  redis.call('ZADD', finished, stamp(now), ref)
  redis.call('EXPIRE', finished, RETENTION_S)
  for _, old in ipairs(redis.call('ZRANGE', finished, 0, -MAX_FINISHED_WATCHES - 1)) do
    delete(old)
  end
  redis.call('PUBLISH', BELL, session)
end

local function release_stream()
  if #changes.read > 0 then redis.call('XDEL', STREAM .. ref, unpack(changes.read)) end
  redis.call('HINCRBY', key, 'unread_bytes', changes.bytes_change)
  local backlog_ended_meanwhile = not changes.caught_up and redis.call('HGET', key, 'backlog') ~= '1'
  if backlog_ended_meanwhile or redis.call('XLEN', STREAM .. ref) > 0 then
    redis.call('ZADD', DIRTY, stamp(now), ref)
    redis.call('HSET', key, 'unread_since', stamp(now))
  else
    redis.call('ZREM', DIRTY, ref)
    redis.call('HDEL', key, 'unread_since')
    if changes.caught_up and redis.call('HDEL', key, 'held') == 1 then redis.call('PUBLISH', BELL, session) end
  end
end

local function pull_check_forward()
  if redis.call('HEXISTS', key, 'check_token') == 1 then
    redis.call('HSET', key, 'check_again', 1) -- The one in flight stands; another follows it.
    return 0
  end
  return schedule(ref, changes.check_in_s)
end

local function raise_alarm(alarm)
  local stored = ALARM .. alarm.ref
  redis.call('HDEL', stored, 'recovered') -- It is back before its all-clear went out.
  if redis.call('HSETNX', stored, 'body', alarm.body) == 0 then return end
  redis.call('HSET', stored, 'at', stamp(now), 'watch', ref)
  redis.call('EXPIRE', stored, RETENTION_S)
  redis.call('ZADD', ALARMS, stamp(now), alarm.ref)
end

local function end_alarm(alarm, recovered)
  local stored = ALARM .. alarm
  if not recovered or redis.call('EXISTS', stored) == 0 then
    redis.call('DEL', stored)
    redis.call('ZREM', ALARMS, alarm)
    return
  end
  redis.call('HSET', stored, 'recovered', 1, 'attempts', 0)
  if redis.call('HEXISTS', stored, 'token') == 0 then redis.call('ZADD', ALARMS, stamp(now), alarm) end
end

redis.call('HSET', key, 'state', ARGV[4], 'card', changes.card, 'calm_until', changes.calm and stamp(now + CALM_S) or 0)
for name, amount in pairs(changes.counts) do redis.call('HINCRBYFLOAT', METRICS, name, amount) end
for _, alarm in ipairs(changes.alarms_over) do end_alarm(alarm, changes.recovered) end
for _, alarm in ipairs(changes.alarms) do raise_alarm(alarm) end
if changes.reminder_delay then observe('reminder_delay', changes.reminder_delay) end
redis.call('HDEL', key, 'digest_token')
for _, message in ipairs(changes.withdraw) do withdraw(message) end
for _, message in ipairs(changes.send) do post(message) end
if changes.news then tell_supervisor(session, changes.news) end
if changes.finished then
  finish()
  return 0
end
release_stream()
if ref == stream_of(session) then
  start_retention()
  if changes.harvest_in_s then
    redis.call('ZADD', HARVESTS, stamp(now + changes.harvest_in_s), ref)
  else
    redis.call('ZREM', HARVESTS, ref)
  end
  if redis.call('XLEN', STREAM .. ref) == 0 then redis.call('DEL', STREAM .. ref) end
end
return changes.check_in_s and pull_check_forward() or 0
