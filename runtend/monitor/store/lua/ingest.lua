-- Accepts a batch once. ARGV: now, user, spool ref, backlog, urgent refs as a JSON set, then (seq, type, ref,
-- payload) for each event.
-- Returns false if a watch's stream is full, else {unknown refs, refused refs, finished refs, seconds that earlier
-- events have waited}.
-- Repeats and limits are tested here because a resent batch can reach two API processes at once.
local user, spool, backlog, urgent = ARGV[2], SPOOL .. ARGV[3], ARGV[4], cjson.decode(ARGV[5])
local FIRST = 6
local waiting = BACKLOG .. ARGV[3]
local accepted = tonumber(redis.call('GET', spool) or 0)
local unknown, refused, done, open = {}, {}, {}, {}
local appended, fresh, behind = false, 0, 0
local stored, gathered, in_order = {}, {}, {}

local function read(ref)
  if not stored[ref] then
    local row = redis.call('HMGET', WATCH .. ref,
      'unread_bytes', 'unread_since', 'contact_at', 'finished', 'urgent_until', 'calm_until', 'held', 'session')
    stored[ref] = {
      unread_bytes = tonumber(row[1] or 0), unread_since = row[2] and tonumber(row[2]),
      contact_at = row[3] and tonumber(row[3]), finished = row[4], urgent_until = tonumber(row[5] or 0),
      calm_until = tonumber(row[6] or 0), held = row[7], session = row[8],
    }
  end
  return stored[ref]
end

-- A stream's events go into one entry, a line each, since Redis's work is mostly per command.
local function flush()
  for _, ref in ipairs(in_order) do
    append(ref, table.concat(gathered[ref], '\n'))
    appended, read(ref).unread_since = true, now
  end
  gathered, in_order = {}, {}
end

local function gather(ref, payload)
  if gathered[ref] and gathered[ref].bytes + #payload > ENTRY_BYTES then flush() end
  if not gathered[ref] then
    gathered[ref], in_order[#in_order + 1] = {bytes = 0}, ref
  end
  table.insert(gathered[ref], payload)
  gathered[ref].bytes = gathered[ref].bytes + #payload
end

local function open_session(ref, payload)
  redis.call('SET', SESSION .. ref, payload, 'EX', RETENTION_S)
  relist(stream_of(ref))
  if cjson.decode(payload).supervised then
    redis.call('HSET', WATCH .. stream_of(ref), 'spec', payload, 'session', ref, 'contact_at', stamp(now))
    redis.call('EXPIRE', WATCH .. stream_of(ref), RETENTION_S)
  end
  redis.call('ZADD', SESSIONS .. user, stamp(now), ref)
  redis.call('EXPIRE', SESSIONS .. user, RETENTION_S)
  for _, old in ipairs(over_limit(SESSIONS .. user, MAX_SESSIONS)) do
    redis.call('DEL', SESSION .. old)
    delete(stream_of(old))
    redis.call('ZREM', SESSIONS .. user, old)
  end
end

local function acknowledge(message, event)
  local receipt = cjson.decode(event).receipt
  if set_receipt(message, receipt) and not PENDING[receipt] then
    appended = tell_supervisor(redis.call('HGET', MESSAGE .. message, 'session'), event) or appended
  end
end

local function begin_watch(ref, spec)
  local session = user .. '/' .. cjson.decode(spec).session
  relist(ref)
  if redis.call('EXISTS', WATCH .. ref) == 1 then
    redis.call('HSET', WATCH .. ref, 'spec', spec, 'session', session) -- Either may have changed.
    return
  end
  if redis.call('ZCARD', LIVE .. user) >= MAX_LIVE_WATCHES then
    table.insert(refused, ref)
    redis.call('HINCRBY', METRICS, 'refused_watches', 1)
    open[ref] = false
    return
  end
  redis.call('HSET', WATCH .. ref, 'spec', spec, 'session', session, 'contact_at', stamp(now))
  redis.call('ZADD', LIVE .. user, stamp(now), ref)
  open[ref], stored[ref] = nil, nil
end

-- After a gap in contact, pending messages are `held`: they may be stale until the digest has caught up.
local function note_contact(ref, after_a_gap)
  redis.call('HSET', WATCH .. ref, 'contact_at', stamp(now), 'backlog', backlog)
  if backlog == '1' then redis.call('SADD', waiting, ref) end
  if backlog == '1' or after_a_gap then read(ref).held = redis.call('HSET', WATCH .. ref, 'held', 1) end
end

-- Notes the contact, and says whether the watch still takes events.
local function touch(ref)
  local watch = read(ref)
  if not watch.contact_at then table.insert(unknown, ref) end
  if watch.finished then table.insert(done, ref) end
  if not watch.contact_at or watch.finished then return false end
  note_contact(ref, now - watch.contact_at > LOST_AFTER_S)
  redis.call('ZADD', CONTACT, stamp(now + LOST_AFTER_S), ref)
  if urgent[ref] then redis.call('HSET', WATCH .. ref, 'urgent_until', stamp(now + URGENT_S)) end
  if urgent[ref] or watch.urgent_until > now then redis.call('ZADD', URGENT, 'NX', stamp(now), ref) end
  return true
end

-- A session has no heartbeat to miss: it is kept for as long as events come.
local function touch_session(ref)
  local session = read(ref).session
  if not session then
    table.insert(unknown, ref)
    return false
  end
  note_contact(ref)
  for _, key in ipairs({WATCH .. ref, SESSION .. session}) do redis.call('EXPIRE', key, RETENTION_S) end
  return true
end

-- The digest says until when it needs no heartbeats. That holds only if nothing has come since.
local function is_calm(ref)
  local watch = read(ref)
  return not (gathered[ref] or watch.unread_since or watch.held) and watch.calm_until > now
end

if backlog == '1' then redis.call('ZADD', BACKLOGS, stamp(now + LOST_AFTER_S), ARGV[3]) end

for i = FIRST, #ARGV, 4 do
  local stream = read(ARGV[i + 2])
  if stream.unread_bytes > MAX_UNREAD_BYTES then return false end
  behind = math.max(behind, now - (stream.unread_since or now))
end

for i = FIRST, #ARGV, 4 do
  local seq, kind, ref, payload = tonumber(ARGV[i]), ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  if seq > accepted then
    accepted, fresh = seq, fresh + 1
    if kind == 'session' then
      flush()
      open_session(ref, payload)
      stored, open[stream_of(ref)] = {}, nil
    elseif kind == 'receipt' then
      flush()
      acknowledge(ref, payload)
    else
      if kind == 'started' then begin_watch(ref, payload) end
      if open[ref] == nil then open[ref] = (kind == 'in_session' and touch_session or touch)(ref) end
      if open[ref] and not (kind == 'heartbeat' and is_calm(ref)) then gather(ref, payload) end
    end
  end
end
flush()
if backlog == '1' then
  redis.call('EXPIRE', waiting, RETENTION_S)
elseif end_backlog(ARGV[3]) then
  appended = true
end
redis.call('HINCRBY', METRICS, 'events', fresh)
redis.call('SET', spool, string.format('%.0f', accepted), 'EX', SPOOL_MEMORY_S)
if appended then wake_digest() end
return {unknown, refused, done, stamp(behind)}
