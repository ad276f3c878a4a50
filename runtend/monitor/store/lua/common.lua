-- What all the scripts share. This file is put before each of them.
--
-- ARGV[1] is always the time. A claim's next two arguments are the lease's token and its length in seconds. A commit's
-- next three are the ref, the lease's token and the changes as JSON.
-- The keys are described in `keys.py`. A script lists in `tasks` the Celery tasks to send once it has run.
local now = tonumber(ARGV[1])

-- Numbers go to Redis as text, because Lua's own conversion keeps only 14 digits, and some servers cut a number
-- argument to an integer. Most times are `now`, so that one is formatted only once.
local stamped_now = string.format('%.3f', now)
local function stamp(time)
  if time == now then return stamped_now end
  return string.format('%.3f', time)
end

local function integer(number)
  return string.format('%d', number)
end

-- These three build and read refs as `refs.py` does.
local function make_ref(user, name)
  return user .. '/' .. name
end

local function owner(ref)
  return string.match(ref, '^[^/]+')
end

local function session_stream(session)
  local user, id = string.match(session, '^([^/]*)/(.*)')
  return make_ref(user, SESSION_STREAM_PREFIX .. id)
end

-- Each kind of lease names the hash that holds its token, the token's field, and the set that says when it is due.
local DIGEST_LEASE = {record = WATCH, token = 'digest_token', due = DIRTY}
local CHECK_LEASE = {record = WATCH, token = 'check_token', due = DUE}
local ALARM_LEASE = {record = ALARM, token = 'token', due = ALARMS}
local WAITS_LEASE = {record = TELLING, token = 'token', due = WAITS_DUE}

-- Returns the lease's end, which is when the work falls due again.
local function take_lease(lease, ref)
  local token = ARGV[2]
  local lease_s = tonumber(ARGV[3])
  local expiry = stamp(now + lease_s)
  redis.call('ZADD', lease.due, expiry, ref) -- This comes first, so that a damaged record holds up no other.
  redis.call('HSET', lease.record .. ref, lease.token, token)
  return expiry
end

-- Returns the commit's ref and changes, or false if the lease has passed to another worker.
local function end_lease(lease)
  local ref = ARGV[2]
  local token = ARGV[3]
  if redis.call('HGET', lease.record .. ref, lease.token) ~= token then return false end
  redis.call('HDEL', lease.record .. ref, lease.token)
  return ref, cjson.decode(ARGV[4])
end

-- Tells each API process's catalogue to read this watch or session again.
local function relist(ref)
  redis.call('XADD', LISTED, 'MAXLEN', KEPT_CHANGES, '*', 'ref', ref)
end

-- A catalogue sees by the clock that a session's link has gone, but must be told that it is back.
local function relist_if_back(stream, last_contact_at)
  if now - tonumber(last_contact_at or 0) > BACK_AFTER_S then relist(stream) end
end

-- Adds an entry to a stream, and marks the stream as waiting for a digest.
local function append(ref, event)
  redis.call('XADD', STREAM .. ref, '*', 'e', event)
  redis.call('HINCRBY', WATCH .. ref, 'unread_bytes', #event)
  redis.call('HSETNX', WATCH .. ref, 'unread_since', stamp(now))
  redis.call('ZADD', DIRTY, 'NX', stamp(now), ref) -- With NX, a leased stream keeps its lease.
end

-- Appends an event to a session's own stream. Returns false if the session is not supervised, and so has none.
local function tell_supervisor(session, event)
  local stream = session_stream(session)
  if redis.call('EXISTS', WATCH .. stream) == 0 then return false end
  append(stream, event)
  return true
end

local function count(amounts)
  for name, amount in pairs(amounts) do redis.call('HINCRBYFLOAT', METRICS, name, amount) end
end

-- Counts a time in its power-of-two bucket of a histogram.
local function observe(name, seconds)
  seconds = math.max(seconds, 0)
  local power = math.ceil(math.log(seconds + 1e-9) / math.log(2)) -- Zero itself has no logarithm.
  local bucket = math.min(math.max(power, SMALLEST_BUCKET), LARGEST_BUCKET + 1)
  redis.call('HINCRBY', METRICS, name .. ':' .. integer(bucket), 1)
  redis.call('HINCRBYFLOAT', METRICS, name .. ':sum', stamp(seconds))
end

-- Asks for a digest task. Only the first caller of a burst sends one.
local function wake_digest()
  if redis.call('SET', WAKE, '1', 'NX', 'EX', WAKE_S) then table.insert(tasks, {'digest'}) end
end

-- Schedules the next check. Its new generation voids every countdown sent before it.
local function schedule(ref, delay)
  local due = stamp(now + delay)
  redis.call('HSET', WATCH .. ref, 'due_at', due, 'resends', 0)
  redis.call('ZADD', DUE, due, ref)
  redis.call('ZADD', DUE_SINCE, due, ref)
  local generation = redis.call('HINCRBY', WATCH .. ref, 'generation', 1)
  table.insert(tasks, {'check', ref, generation, tostring(delay)})
end

local function pull_check_forward(ref, delay)
  if redis.call('HEXISTS', WATCH .. ref, 'check_token') == 1 then
    redis.call('HSET', WATCH .. ref, 'check_again', 1) -- The check in flight stands, and another follows it.
  else
    schedule(ref, delay)
  end
end

local function unschedule(ref)
  redis.call('HINCRBY', WATCH .. ref, 'generation', 1)
  redis.call('HDEL', WATCH .. ref, 'due_at')
  redis.call('ZREM', DUE, ref)
  redis.call('ZREM', DUE_SINCE, ref)
end

-- Frees each stream that waited for the end of a spool's backlog, since the last batch need not mention them all.
-- Returns whether any waited.
local function end_backlog(spool)
  local refs = redis.call('SMEMBERS', BACKLOG .. spool)
  local waited = false
  for _, ref in ipairs(refs) do
    if redis.pcall('HGET', WATCH .. ref, 'backlog') == '1' then
      redis.call('HSET', WATCH .. ref, 'backlog', 0)
      redis.call('ZADD', DIRTY, 'NX', stamp(now), ref)
      waited = true
    end
  end
  if #refs > 0 then redis.call('DEL', BACKLOG .. spool) end
  redis.call('ZREM', BACKLOGS, spool)
  return waited
end

-- A session's keys expire by themselves, which leaves its ref in the sorted sets.
local function has_expired(ref)
  return redis.pcall('HEXISTS', WATCH .. ref, 'spec') == 0
end

-- Returns false if the message has a receipt that this one does not replace. That is tested here because links and
-- digests both set receipts.
local function set_receipt(message, receipt)
  local before, session = unpack(redis.call('HMGET', MESSAGE .. message, 'receipt', 'session'))
  if not REPLACES[receipt][before] then return false end
  redis.call('HSET', MESSAGE .. message, 'receipt', receipt)
  if receipt == 'seen' then redis.call('HSET', MESSAGE .. message, 'seen_at', stamp(now)) end
  if not PENDING[receipt] then
    redis.call('LREM', OUTBOX .. session, 0, message)
    redis.call('PUBLISH', CHANGES, session)
  end
  return true
end

-- Returns the members of a sorted set that are older than its newest `limit`.
local function over_limit(set, limit)
  return redis.call('ZRANGE', set, 0, -limit - 1)
end

-- Deletes a watch, or a session's stream and state, with its checks, messages and alarms.
local function delete(ref)
  local user = owner(ref)
  relist(ref)
  for _, message in ipairs(redis.call('LRANGE', MESSAGES .. ref, 0, -1)) do
    redis.call('DEL', MESSAGE .. message, ALARM .. message)
  end
  redis.call('DEL', ALARM .. ref .. '.end', WATCH .. ref, STREAM .. ref, CHECKS .. ref, MESSAGES .. ref)
  for _, set in ipairs({DIRTY, URGENT, DUE, DUE_SINCE, HARVESTS, CONTACT, LIVE .. user, FINISHED .. user, WAITS .. user}) do
    redis.call('ZREM', set, ref)
  end
end
