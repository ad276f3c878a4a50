-- Sends the tasks for work that none is coming for. ARGV: now, the digest queue's name, the check queue's.
-- Returns the refs of damaged records.
local damaged = {}
local unread = false

local function older_than(set, time)
  return redis.call('ZRANGEBYSCORE', set, '-inf', stamp(time), 'LIMIT', 0, SWEEP_REFS)
end

-- Each ref is put off before its turn, so one that fails is tried later and holds up no other.
local function sweep(set, time, visit)
  for _, ref in ipairs(older_than(set, time)) do
    redis.call('ZADD', set, stamp(now + RESEND_DELAYS_S[#RESEND_DELAYS_S]), ref)
    if not pcall(visit, ref) then table.insert(damaged, ref) end
  end
end

local function resend_check(ref)
  if has_expired(ref) then return delete(ref) end
  local generation = redis.call('HGET', WATCH .. ref, 'generation')
  if not generation then -- The session expired, and was opened again.
    redis.call('ZREM', DUE, ref)
    return redis.call('ZREM', DUE_SINCE, ref)
  end
  local resends = math.min(redis.call('HINCRBY', WATCH .. ref, 'resends', 1), #RESEND_DELAYS_S)
  redis.call('ZADD', DUE, stamp(now + RESEND_DELAYS_S[resends]), ref)
  table.insert(tasks, {'check', ref, redis.call('HINCRBY', WATCH .. ref, 'generation', 0), 0})
end

-- Behind a long queue a check is late, not lost, and sending it again would only add to the queue.
if redis.call('LLEN', ARGV[3]) < LONG_QUEUE then sweep(DUE, now - CHECK_GRACE_S, resend_check) end

-- The event is made here, or a batch that came meanwhile would be followed by a false loss of contact.
sweep(CONTACT, now, function(ref)
  if has_expired(ref) then return delete(ref) end
  local silent = now - tonumber(redis.call('HGET', WATCH .. ref, 'contact_at'))
  redis.call('HSET', WATCH .. ref, 'backlog', 0) -- The rest of it is not coming.
  append(ref, '{"type":"contact_lost","silent_s":' .. stamp(silent) .. '}')
  redis.call('ZADD', CONTACT, stamp(now + LOST_REPEAT_S), ref)
  unread = true
end)

-- A session has no heartbeat to miss, so only this notices that its link died while catching up.
sweep(BACKLOGS, now, function(spool)
  unread = end_backlog(spool) or unread
end)

sweep(ALARMS, now, function(ref)
  if redis.call('EXISTS', ALARM .. ref) == 1 then redis.call('HSET', ALARM .. ref, 'sent', 1) end
  table.insert(tasks, {'escalate', ref})
end)

sweep(HARVESTS, now, function(ref)
  table.insert(tasks, {'harvest', ref})
end)

local neglected = unread or #older_than(DIRTY, now - DIGEST_GRACE_S) > 0
if neglected and redis.call('LLEN', ARGV[2]) == 0 then table.insert(tasks, 1, {'digest'}) end
return damaged
