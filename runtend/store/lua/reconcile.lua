-- Finds the work that no task is coming for. ARGV: now, the digest queue's name.
-- Returns {wake, {{ref, generation}, ...} for the checks to send again, the refs of due alarms, and of due harvests}.
local function older_than(set, time)
  return redis.call('ZRANGEBYSCORE', set, '-inf', stamp(time), 'LIMIT', 0, 500)
end

local overdue = {}
for _, ref in ipairs(older_than(DUE, now - CHECK_GRACE_S)) do
  -- Backing off keeps the queue short while no worker is up.
  local resends = math.min(redis.call('HINCRBY', WATCH .. ref, 'resends', 1), 10)
  redis.call('ZADD', DUE, stamp(now + math.min(2 ^ resends, MAX_RESEND_DELAY_S)), ref)
  table.insert(overdue, {ref, redis.call('HGET', WATCH .. ref, 'generation')})
end

local lost = older_than(CONTACT, now)
for _, ref in ipairs(lost) do
  local silent = now - tonumber(redis.call('HGET', WATCH .. ref, 'contact_at'))
  redis.call('HSET', WATCH .. ref, 'backlog', 0) -- The rest of it is not coming.
  append(ref, '{"type":"contact_lost","silent_s":' .. stamp(silent) .. '}')
  redis.call('ZADD', CONTACT, stamp(now + LOST_REPEAT_S), ref)
end

local alarms = older_than(ALARMS, now)
for _, ref in ipairs(alarms) do
  redis.call('ZADD', ALARMS, stamp(now + MAX_RESEND_DELAY_S), ref)
  if redis.call('EXISTS', ALARM .. ref) == 1 then redis.call('HSET', ALARM .. ref, 'sent', 1) end
end

local harvests = older_than(HARVESTS, now)
for _, ref in ipairs(harvests) do redis.call('ZADD', HARVESTS, stamp(now + MAX_RESEND_DELAY_S), ref) end

local neglected = #lost > 0 or #older_than(DIRTY, now - 0.5) > 0
return {neglected and redis.call('LLEN', ARGV[2]) == 0 and 1 or 0, overdue, alarms, harvests}
