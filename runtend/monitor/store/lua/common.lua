-- Every script takes the time as its first argument, and lists in `tasks` what is to be sent once it has run.
local now = tonumber(ARGV[1])

-- Lua's own conversion keeps 14 digits, and some servers cut a number argument to an integer.
local stamped_now = string.format('%.3f', now)
local function stamp(time)
  return time == now and stamped_now or string.format('%.3f', time)
end

local function owner(ref)
  return string.match(ref, '^[^/]+')
end

-- The ref under which a session's own events are kept.
local function stream_of(session)
  return (string.gsub(session, '/', '/' .. SUPERVISED, 1))
end

-- For each kind of lease: the hash that holds its token, the token's field, and the set that says when it is due.
local DIGEST_LEASE = {record = WATCH, token = 'digest_token', due = DIRTY}
local CHECK_LEASE = {record = WATCH, token = 'check_token', due = DUE}
local ALARM_LEASE = {record = ALARM, token = 'token', due = ALARMS}

-- Every claim's ARGV starts with now, token, lease in seconds. Returns the lease's end, when the work is due again.
local function take_lease(lease, ref)
  local expiry = stamp(now + tonumber(ARGV[3]))
  redis.call('ZADD', lease.due, expiry, ref) -- First, so that a damaged record holds up no other.
  redis.call('HSET', lease.record .. ref, lease.token, ARGV[2])
  return expiry
end

-- Every commit's ARGV starts with now, ref, token, changes as JSON. Returns the ref and the changes, or false if
-- the lease has passed to another worker.
local function end_lease(lease)
  local record = lease.record .. ARGV[2]
  if redis.call('HGET', record, lease.token) ~= ARGV[3] then return false end
  redis.call('HDEL', record, lease.token)
  return ARGV[2], cjson.decode(ARGV[4])
end

local function relist(ref)
  redis.call('XADD', LISTED, 'MAXLEN', KEPT_CHANGES, '*', 'ref', ref)
end

local function append(ref, event)
  redis.call('XADD', STREAM .. ref, '*', 'e', event)
  redis.call('HINCRBY', WATCH .. ref, 'unread_bytes', #event)
  redis.call('HSETNX', WATCH .. ref, 'unread_since', stamp(now))
  redis.call('ZADD', DIRTY, 'NX', stamp(now), ref) -- NX: a leased stream keeps its lease.
end

-- True if the session is supervised, and so has been told.
local function tell_supervisor(session, event)
  if redis.call('EXISTS', WATCH .. stream_of(session)) == 0 then return false end
  append(stream_of(session), event)
  return true
end

local function count(amounts)
  for name, amount in pairs(amounts) do redis.call('HINCRBYFLOAT', METRICS, name, amount) end
end

-- Counts a time in its power-of-two bucket of a histogram.
local function observe(name, seconds)
  seconds = math.max(seconds, 0)
  local bucket = math.max(math.ceil(math.log(seconds + 1e-9) / math.log(2)), SMALLEST_BUCKET)
  redis.call('HINCRBY', METRICS, name .. ':' .. string.format('%d', math.min(bucket, LARGEST_BUCKET + 1)), 1)
  redis.call('HINCRBYFLOAT', METRICS, name .. ':sum', stamp(seconds))
end

-- Only the first caller of a burst sends the task.
local function wake_digest()
  if redis.call('SET', WAKE, '1', 'NX', 'EX', WAKE_S) then table.insert(tasks, {'digest'}) end
end

-- A new generation voids every countdown sent before it.
local function schedule(ref, delay)
  local due = stamp(now + delay)
  redis.call('HSET', WATCH .. ref, 'due_at', due, 'resends', 0)
  redis.call('ZADD', DUE, due, ref)
  redis.call('ZADD', DUE_SINCE, due, ref)
  table.insert(tasks, {'check', ref, redis.call('HINCRBY', WATCH .. ref, 'generation', 1), tostring(delay)})
end

local function pull_check_forward(ref, delay)
  if redis.call('HEXISTS', WATCH .. ref, 'check_token') == 1 then
    redis.call('HSET', WATCH .. ref, 'check_again', 1) -- The one in flight stands; another follows it.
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

-- Gives everyone in a spool's backlog their turn, though its last batch need not mention them. True if any waited.
local function end_backlog(spool)
  local refs, waited = redis.call('SMEMBERS', BACKLOG .. spool), false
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

-- False if the message has a receipt that this one does not replace. Links and digests both set receipts.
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

-- The members of a sorted set that are older than its newest `limit`.
local function over_limit(set, limit)
  return redis.call('ZRANGE', set, 0, -limit - 1)
end

-- Deletes a watch, or a session's supervision, with its messages.
local function delete(ref)
  local user = owner(ref)
  relist(ref)
  for _, message in ipairs(redis.call('LRANGE', MESSAGES .. ref, 0, -1)) do
    redis.call('DEL', MESSAGE .. message, ALARM .. message)
  end
  redis.call('DEL', ALARM .. ref .. '.end', WATCH .. ref, STREAM .. ref, CHECKS .. ref, MESSAGES .. ref)
  for _, set in ipairs({DIRTY, URGENT, DUE, DUE_SINCE, HARVESTS, CONTACT, LIVE .. user, FINISHED .. user}) do
    redis.call('ZREM', set, ref)
  end
end
