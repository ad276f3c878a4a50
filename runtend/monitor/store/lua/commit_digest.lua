-- Stores a stream's new state together with its messages and alarms, and drops the events that it was made from.
--
-- ARGV: now, the stream's ref, the lease's token, the changes as JSON, the state. The changes are:
--   read, bytes_change       the ids of the entries that were digested, and their size as a negative number
--   caught_up                whether those were the last entries when the stream was claimed
--   is_session, finished     whether the stream is a session's, and whether its watch has ended
--   card, mark               what status shows, and a checksum of the part that lists go by
--   calm_until               until when the watch needs no heartbeats
--   send                     new messages: {ref, to, body, receipt, starts, ends, cancels}
--   withdraw                 the refs of messages that no longer hold
--   raise_alarms             new alarms: {ref, body}
--   clear_alarms             the refs of alarms whose trouble is over
--   drop_alarms              the refs of alarms that need no all-clear
--   wait                     an id for what the session waits for its person to do, if it does
--   job_summary              an event for the supervisor of the watch's session, if there is news
--   check_in_s, harvest_in_s when a check or a harvest is due, if one is
--   counts, reminder_delay   what to add to the monitor's counters and to its histogram
-- Keys: WATCH, STREAM, DIRTY, LISTED, METRICS; for messages MESSAGE, MESSAGES, OUTBOX, SHARED_CAUSES and CHANGES; for
--   what is due ALARM, ALARMS, DUE, DUE_SINCE and HARVESTS; for a wait WAITS, WAITS_DUE and TELLING; at a watch's end
--   LIVE, FINISHED and those of `delete`
-- Returns false if the lease has passed to another worker.
local ref, changes = end_lease(DIGEST_LEASE)
if not ref then return false end
local key = WATCH .. ref
local user = owner(ref)
local state = ARGV[5]
local session, mark, backlog, held = unpack(redis.call('HMGET', key, 'session', 'mark', 'backlog', 'held'))

local function withdraw(message)
  set_receipt(message, 'withdrawn')
end

-- Tests the conditions of a `Delivery`, which another watch's digest or a link's receipt can change at any moment.
-- Returns the receipt to store the message with, or nothing if it is dropped.
local function admit(message)
  local causes = SHARED_CAUSES .. message.to
  local cancels = message.cancels
  if message.starts then
    if redis.call('HSETNX', causes, message.starts, message.ref) == 0 then return end
    redis.call('EXPIRE', causes, SHARED_CAUSE_S)
  elseif message.ends then
    cancels = redis.call('HGET', causes, message.ends)
    if redis.call('HDEL', causes, message.ends) == 0 then return end
  end
  if cancels and redis.call('HGET', MESSAGE .. cancels, 'receipt') == 'queued' then
    withdraw(cancels)
    return 'withdrawn'
  end
  return message.receipt
end

local function store(message, receipt)
  redis.call('HSET', MESSAGE .. message.ref,
    'body', message.body, 'receipt', receipt, 'at', stamp(now), 'session', message.to, 'watch', ref)
  if redis.call('RPUSH', MESSAGES .. ref, message.ref) > KEPT_MESSAGES then
    local oldest = redis.call('LPOP', MESSAGES .. ref)
    withdraw(oldest)
    redis.call('DEL', MESSAGE .. oldest)
  end
  if not PENDING[receipt] then return end

  local outbox = OUTBOX .. message.to
  if redis.call('RPUSH', outbox, message.ref) > MAX_PENDING_MESSAGES then
    withdraw(redis.call('LPOP', outbox))
  end
  redis.call('EXPIRE', outbox, RETENTION_S)
  redis.call('PUBLISH', CHANGES, message.to)
end

local function start_retention()
  for _, message in ipairs(redis.call('LRANGE', MESSAGES .. ref, 0, -1)) do
    redis.call('EXPIRE', MESSAGE .. message, RETENTION_S)
  end
  for _, prefix in ipairs({WATCH, CHECKS, MESSAGES}) do redis.call('EXPIRE', prefix .. ref, RETENTION_S) end
end

-- Wakes each poll that this stream has messages for. A stop order waits in another outbox than the session's.
local function wake_polls()
  redis.call('PUBLISH', CHANGES, session)
  for _, message in ipairs(redis.call('LRANGE', MESSAGES .. ref, 0, -1)) do
    local to, receipt = unpack(redis.call('HMGET', MESSAGE .. message, 'session', 'receipt'))
    if to ~= session and PENDING[receipt] then redis.call('PUBLISH', CHANGES, to) end
  end
end

local function finish()
  redis.call('HSET', key, 'finished', 1)
  redis.call('HDEL', key, 'check_token', 'held', 'unread_since', 'unread_bytes')
  unschedule(ref)
  redis.call('DEL', STREAM .. ref)
  for _, set in ipairs({DIRTY, URGENT, CONTACT, LIVE .. user}) do redis.call('ZREM', set, ref) end
  start_retention()

  local finished = FINISHED .. user
  redis.call('ZADD', finished, stamp(now), ref)
  redis.call('EXPIRE', finished, RETENTION_S)
  for _, old in ipairs(over_limit(finished, MAX_FINISHED_WATCHES)) do delete(old) end
  wake_polls()
end

-- Events may have come since the claim, so only this script can tell whether the stream is still dirty.
local function release_stream()
  local backlog_ended_meanwhile = not changes.caught_up and backlog ~= '1'
  if backlog_ended_meanwhile or redis.call('XLEN', STREAM .. ref) > #changes.read then
    if #changes.read > 0 then redis.call('XDEL', STREAM .. ref, unpack(changes.read)) end
    redis.call('HINCRBY', key, 'unread_bytes', changes.bytes_change)
    redis.call('ZADD', DIRTY, stamp(now), ref)
    redis.call('HSET', key, 'unread_since', stamp(now))
    return
  end

  redis.call('DEL', STREAM .. ref)
  redis.call('ZREM', DIRTY, ref)
  redis.call('HDEL', key, 'unread_since', 'unread_bytes')
  if held and changes.caught_up then
    redis.call('HDEL', key, 'held')
    wake_polls()
  end
end

local function note_wait()
  local waits = WAITS .. user
  if not changes.wait then return redis.call('ZREM', waits, ref) end
  if redis.call('HGET', key, 'wait') ~= changes.wait then
    redis.call('HSET', key, 'wait', changes.wait)
    redis.call('HDEL', key, 'wait_told', 'wait_retry_at', 'wait_done')
    redis.call('ZREM', waits, ref)
  end
  if redis.call('HEXISTS', key, 'wait_done') == 1 then return end
  if redis.call('ZADD', waits, 'NX', stamp(now), ref) == 0 then return end

  if redis.call('HEXISTS', TELLING .. user, 'token') == 1 then
    redis.call('HSET', TELLING .. user, 'again', 1) -- The task in flight has not seen this wait.
  else
    redis.call('ZADD', WAITS_DUE, stamp(now), user)
  end
end

-- A session's stream never finishes, so its retention starts afresh with each digest.
local function keep_session()
  start_retention()
  if changes.harvest_in_s then
    redis.call('ZADD', HARVESTS, stamp(now + changes.harvest_in_s), ref)
  else
    redis.call('ZREM', HARVESTS, ref)
  end
end

local function raise_alarm(alarm)
  local stored = ALARM .. alarm.ref
  redis.call('HDEL', stored, 'recovered') -- The trouble may be back before its all-clear went out.
  if redis.call('HSETNX', stored, 'body', alarm.body) == 0 then return end
  redis.call('HSET', stored, 'at', stamp(now), 'watch', ref)
  redis.call('EXPIRE', stored, RETENTION_S)
  redis.call('ZADD', ALARMS, stamp(now), alarm.ref)
end

local function drop_alarm(alarm)
  redis.call('DEL', ALARM .. alarm)
  redis.call('ZREM', ALARMS, alarm)
end

local function clear_alarm(alarm)
  local stored = ALARM .. alarm
  if redis.call('EXISTS', stored) == 0 then return drop_alarm(alarm) end
  redis.call('HSET', stored, 'recovered', 1, 'attempts', 0)
  -- While it is leased, its commit schedules the all-clear.
  if redis.call('HEXISTS', stored, 'token') == 0 then redis.call('ZADD', ALARMS, stamp(now), alarm) end
end

redis.call('HSET', key, 'state', state, 'card', changes.card, 'calm_until', changes.calm_until)
if changes.finished or #changes.send > 0 or mark ~= changes.mark then
  redis.call('HSET', key, 'mark', changes.mark)
  relist(ref)
end
count(changes.counts)
if changes.reminder_delay then observe('reminder_delay', changes.reminder_delay) end

for _, alarm in ipairs(changes.drop_alarms) do drop_alarm(alarm) end
for _, alarm in ipairs(changes.clear_alarms) do clear_alarm(alarm) end
for _, alarm in ipairs(changes.raise_alarms) do raise_alarm(alarm) end

for _, message in ipairs(changes.withdraw) do withdraw(message) end
for _, message in ipairs(changes.send) do
  local receipt = admit(message)
  if receipt then store(message, receipt) end
end
if changes.job_summary then tell_supervisor(session, changes.job_summary) end

if changes.finished then
  finish()
else
  release_stream()
  if changes.is_session then
    keep_session()
    note_wait()
  end
  if changes.check_in_s == 0 then redis.call('HSET', key, 'pulled_forward', 1) end
  if changes.check_in_s then pull_check_forward(ref, changes.check_in_s) end
end
return true
