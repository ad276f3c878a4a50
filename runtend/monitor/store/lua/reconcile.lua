-- Asks for a task for each piece of work that is overdue, and notes the links that have gone quiet.
--
-- ARGV: now, the name of the digest queue, the name of the check queue
-- Keys: it sweeps DUE, CONTACT, BACKLOGS, ALARMS, WAITS_DUE and HARVESTS, and reads DIRTY and the two queues. For what
--   it finds it changes DUE_SINCE, WATCH, STREAM, DIRTY, BACKLOG, ALARM and TELLING, and the keys of `delete`.
-- Returns the refs of damaged records.
local digest_queue = ARGV[2]
local check_queue = ARGV[3]
local LONGEST_DELAY_S = RESEND_DELAYS_S[#RESEND_DELAYS_S]

local damaged = {}
local needs_digest = false

local function older_than(set, time)
  return redis.call('ZRANGEBYSCORE', set, '-inf', stamp(time), 'LIMIT', 0, SWEEP_REFS)
end

-- Each ref is put off before its turn, so one that fails is tried later and holds up no other.
local function sweep(set, time, visit)
  for _, ref in ipairs(older_than(set, time)) do
    redis.call('ZADD', set, stamp(now + LONGEST_DELAY_S), ref)
    if not pcall(visit, ref) then table.insert(damaged, ref) end
  end
end

local function resend_check(ref)
  if has_expired(ref) then return delete(ref) end
  if not redis.call('HGET', WATCH .. ref, 'generation') then -- The session expired, and was opened again.
    redis.call('ZREM', DUE, ref)
    redis.call('ZREM', DUE_SINCE, ref)
    return
  end

  local resends = math.min(redis.call('HINCRBY', WATCH .. ref, 'resends', 1), #RESEND_DELAYS_S)
  redis.call('ZADD', DUE, stamp(now + RESEND_DELAYS_S[resends]), ref)
  local generation = redis.call('HINCRBY', WATCH .. ref, 'generation', 0) -- This fails if it is not a number.
  table.insert(tasks, {'check', ref, generation, 0})
end

-- If a worker made this event, a batch that came meanwhile would be followed by a false loss of contact.
local function report_lost_contact(ref)
  if has_expired(ref) then return delete(ref) end
  local silent_s = now - tonumber(redis.call('HGET', WATCH .. ref, 'contact_at'))
  redis.call('HSET', WATCH .. ref, 'backlog', 0) -- The rest of its backlog is not coming.
  append(ref, '{"type":"contact_lost","silent_s":' .. stamp(silent_s) .. '}')
  redis.call('ZADD', CONTACT, stamp(now + LOST_REPEAT_S), ref)
  needs_digest = true
end

-- A session has no heartbeat to miss, so only this notices that its link died while catching up.
local function give_up_on_backlog(spool)
  if end_backlog(spool) then needs_digest = true end
end

local function send_escalation(ref)
  if redis.call('EXISTS', ALARM .. ref) == 1 then redis.call('HSET', ALARM .. ref, 'sent', 1) end
  table.insert(tasks, {'escalate', ref})
end

local function send_telling(user)
  redis.call('HSET', TELLING .. user, 'sent', 1)
  table.insert(tasks, {'tell_of_waits', user})
end

local function send_harvest(ref)
  table.insert(tasks, {'harvest', ref})
end

-- Behind a long queue a check is late, not lost, and to send it again would only add to the queue.
if redis.call('LLEN', check_queue) < LONG_QUEUE then sweep(DUE, now - CHECK_GRACE_S, resend_check) end
sweep(CONTACT, now, report_lost_contact)
sweep(BACKLOGS, now, give_up_on_backlog)
sweep(ALARMS, now, send_escalation)
sweep(WAITS_DUE, now, send_telling)
sweep(HARVESTS, now, send_harvest)

if not needs_digest then needs_digest = #older_than(DIRTY, now - DIGEST_GRACE_S) > 0 end
if needs_digest and redis.call('LLEN', digest_queue) == 0 then table.insert(tasks, 1, {'digest'}) end
return damaged
