-- Accepts a batch of events once. Repeats and limits are tested here, because a batch that is sent again can reach two
-- API processes at the same time.
--
-- ARGV: now, the user, the spool's ref, 1 if a backlog follows this batch, the urgent watches' refs as a JSON object,
--   then four for each event: its sequence number, its kind, the ref of what it is about, and the event as JSON
-- Keys: SPOOL, BACKLOG, BACKLOGS, WATCH, STREAM, DIRTY, URGENT, CONTACT, WAKE, METRICS; for a new watch LIVE and
--   LISTED; for a new session SESSION, SESSIONS and those of `delete`; for a receipt MESSAGE, OUTBOX and CHANGES
-- Returns false if a stream is full. Otherwise it returns {unknown refs, refused refs, finished refs, the seconds for
-- which earlier events have waited}.
local user = ARGV[2]
local spool = ARGV[3]
local backlog = ARGV[4]
local urgent = cjson.decode(ARGV[5])
local FIRST_EVENT = 6
local ARGUMENTS_PER_EVENT = 4
local has_backlog = backlog == '1'

local unknown = {}
local refused = {}
local finished = {}
local needs_digest = false

-- Redis's work is mostly per command, so each record is read once, and a stream's events go into one entry.
local records = {} -- By ref, the fields that have been read.
local takes_events = {} -- By ref, true or false once that is known.
local gathered = {} -- By ref, the events that wait for `flush`.
local gathered_refs = {} -- In the order of their first events.

local function read(ref)
  if not records[ref] then
    local unread_bytes, unread_since, contact_at, is_finished, urgent_until, calm_until, held, session =
      unpack(redis.call('HMGET', WATCH .. ref,
        'unread_bytes', 'unread_since', 'contact_at', 'finished', 'urgent_until', 'calm_until', 'held', 'session'))
    records[ref] = {
      unread_bytes = tonumber(unread_bytes or 0),
      unread_since = unread_since and tonumber(unread_since),
      contact_at = contact_at and tonumber(contact_at),
      finished = is_finished,
      urgent_until = tonumber(urgent_until or 0),
      calm_until = tonumber(calm_until or 0),
      held = held,
      session = session,
    }
  end
  return records[ref]
end

local function flush()
  for _, ref in ipairs(gathered_refs) do
    append(ref, table.concat(gathered[ref], '\n'))
    read(ref).unread_since = now
    needs_digest = true
  end
  gathered = {}
  gathered_refs = {}
end

local function gather(ref, event)
  if gathered[ref] and gathered[ref].bytes + #event > ENTRY_BYTES then flush() end
  if not gathered[ref] then
    gathered[ref] = {bytes = 0}
    table.insert(gathered_refs, ref)
  end
  table.insert(gathered[ref], event)
  gathered[ref].bytes = gathered[ref].bytes + #event
end

-- A link sends its opening again unchanged, so another time in it means that another link has the session now.
local function note_reopening(stream, opened)
  local is_known, before = pcall(cjson.decode, redis.call('HGET', WATCH .. stream, 'spec') or '')
  if not is_known or before.at == opened.at then return end
  append(stream, string.format('{"type":"reopened","session":"%s","at":%s}', opened.session, stamp(opened.at)))
  needs_digest = true
end

local function open_session(session, event)
  local stream = session_stream(session)
  local opened = cjson.decode(event)
  redis.call('SET', SESSION .. session, event, 'EX', RETENTION_S)
  relist(stream)
  if opened.supervised then
    note_reopening(stream, opened)
    redis.call('HSET', WATCH .. stream, 'spec', event, 'session', session, 'contact_at', stamp(now))
    redis.call('EXPIRE', WATCH .. stream, RETENTION_S)
  end

  redis.call('ZADD', SESSIONS .. user, stamp(now), session)
  redis.call('EXPIRE', SESSIONS .. user, RETENTION_S)
  for _, old in ipairs(over_limit(SESSIONS .. user, MAX_SESSIONS)) do
    redis.call('DEL', SESSION .. old)
    delete(session_stream(old))
    redis.call('ZREM', SESSIONS .. user, old)
  end

  -- What was read before may be out of date now.
  records = {}
  takes_events[stream] = nil
end

local function acknowledge(message, event)
  local receipt = cjson.decode(event).receipt
  if not set_receipt(message, receipt) or PENDING[receipt] then return end
  local session = redis.call('HGET', MESSAGE .. message, 'session')
  if tell_supervisor(session, event) then needs_digest = true end
end

local function begin_watch(ref, spec)
  local session = make_ref(user, cjson.decode(spec).session)
  relist(ref)
  if redis.call('EXISTS', WATCH .. ref) == 1 then
    redis.call('HSET', WATCH .. ref, 'spec', spec, 'session', session) -- Either may have changed.
    return
  end
  if redis.call('ZCARD', LIVE .. user) >= MAX_LIVE_WATCHES then
    table.insert(refused, ref)
    redis.call('HINCRBY', METRICS, 'refused_watches', 1)
    takes_events[ref] = false
    return
  end

  redis.call('HSET', WATCH .. ref, 'spec', spec, 'session', session, 'contact_at', stamp(now))
  redis.call('ZADD', LIVE .. user, stamp(now), ref)
  records[ref] = nil
  takes_events[ref] = nil
end

-- After a gap in contact, pending messages are held, since they may be stale until the digest has caught up.
local function note_contact(ref, after_a_gap)
  redis.call('HSET', WATCH .. ref, 'contact_at', stamp(now), 'backlog', backlog)
  if has_backlog then redis.call('SADD', BACKLOG .. spool, ref) end
  if has_backlog or after_a_gap then
    redis.call('HSET', WATCH .. ref, 'held', 1)
    read(ref).held = true
  end
end

-- Notes the contact, and returns whether the watch still takes events.
local function touch_watch(ref)
  local watch = read(ref)
  if not watch.contact_at then table.insert(unknown, ref) end
  if watch.finished then table.insert(finished, ref) end
  if not watch.contact_at or watch.finished then return false end

  note_contact(ref, now - watch.contact_at > LOST_AFTER_S)
  redis.call('ZADD', CONTACT, stamp(now + LOST_AFTER_S), ref)
  if urgent[ref] then redis.call('HSET', WATCH .. ref, 'urgent_until', stamp(now + URGENT_S)) end
  if urgent[ref] or watch.urgent_until > now then redis.call('ZADD', URGENT, 'NX', stamp(now), ref) end
  return true
end

-- Does the same for a session's stream. A session has no heartbeat to miss, and is kept for as long as events come.
local function touch_session(ref)
  local session = read(ref).session
  if not session then
    table.insert(unknown, ref)
    return false
  end

  relist_if_back(ref, read(ref).contact_at)
  note_contact(ref, false)
  redis.call('EXPIRE', WATCH .. ref, RETENTION_S)
  redis.call('EXPIRE', SESSION .. session, RETENTION_S)
  return true
end

-- The digest says until when a watch needs no heartbeats. That holds only if nothing has come since.
local function is_calm(ref)
  local watch = read(ref)
  local has_news = gathered[ref] or watch.unread_since or watch.held
  return not has_news and watch.calm_until > now
end

local function add_to_stream(kind, ref, event)
  if kind == 'started' then begin_watch(ref, event) end
  if takes_events[ref] == nil then
    if kind == 'in_session' then
      takes_events[ref] = touch_session(ref)
    else
      takes_events[ref] = touch_watch(ref)
    end
  end

  if not takes_events[ref] then return end
  if kind == 'heartbeat' and is_calm(ref) then return end
  gather(ref, event)
end

-- The first two kinds write at once, so the events before them are written first.
local function accept(kind, ref, event)
  if kind == 'session' then
    flush()
    open_session(ref, event)
  elseif kind == 'receipt' then
    flush()
    acknowledge(ref, event)
  else
    add_to_stream(kind, ref, event)
  end
end

local last_accepted = tonumber(redis.call('GET', SPOOL .. spool) or 0)
if has_backlog then redis.call('ZADD', BACKLOGS, stamp(now + LOST_AFTER_S), spool) end

-- If any stream is full, the whole batch is refused before one of its events is stored.
local behind_s = 0
for i = FIRST_EVENT, #ARGV, ARGUMENTS_PER_EVENT do
  local stream = read(ARGV[i + 2])
  if stream.unread_bytes > MAX_UNREAD_BYTES then return false end
  behind_s = math.max(behind_s, now - (stream.unread_since or now))
end

local new_events = 0
for i = FIRST_EVENT, #ARGV, ARGUMENTS_PER_EVENT do
  local seq = tonumber(ARGV[i])
  if seq > last_accepted then
    last_accepted = seq
    new_events = new_events + 1
    accept(ARGV[i + 1], ARGV[i + 2], ARGV[i + 3])
  end
end
flush()

if has_backlog then
  redis.call('EXPIRE', BACKLOG .. spool, RETENTION_S)
elseif end_backlog(spool) then
  needs_digest = true
end
redis.call('HINCRBY', METRICS, 'events', new_events)
redis.call('SET', SPOOL .. spool, string.format('%.0f', last_accepted), 'EX', SPOOL_MEMORY_S)
if needs_digest then wake_digest() end
return {unknown, refused, finished, stamp(behind_s)}
