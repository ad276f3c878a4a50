-- Appends a verdict and schedules the next check. Changes: next_in_s? and, unless the check is only
-- put off, either a question for the host, or verdict, check and counts.
local ref, changes = end_lease(CHECK_LEASE)
if not ref then return false end
redis.call('HDEL', WATCH .. ref, 'check_lease')
-- A digest may have pulled the next check forward since the claim.
local again = redis.call('HDEL', WATCH .. ref, 'check_again') == 1

local question = changes.question
if question then
  local life_s = math.ceil(changes.next_in_s)
  redis.call('HSET', WATCH .. ref, 'asking', question.asking, 'question', question.id)
  redis.call('SET', QUESTION .. question.id, ref, 'EX', life_s)
  redis.call('HSET', QUESTIONS .. question.to, ref, question.body)
  redis.call('EXPIRE', QUESTIONS .. question.to, life_s)
  redis.call('PUBLISH', CHANGES, question.to)
end
if changes.verdict then
  redis.call('HDEL', WATCH .. ref, 'asking', 'question', 'answer')
  redis.call('LPUSH', CHECKS .. ref, changes.check)
  redis.call('LTRIM', CHECKS .. ref, 0, KEPT_CHECKS - 1)
  append(ref, changes.verdict)
  local entry = redis.call('XREVRANGE', STREAM .. ref, '+', '-', 'COUNT', 1)[1][1]
  redis.call('HSET', WATCH .. ref, 'verdict_entry', entry, 'verdict_at', stamp(now))
  if not again then redis.call('HDEL', WATCH .. ref, 'pulled_forward') end
  count(changes.counts)
  wake_digest()
end
if again then
  schedule(ref, 0)
elseif changes.next_in_s then
  schedule(ref, changes.next_in_s)
else
  unschedule(ref)
end
return true
