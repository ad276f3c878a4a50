-- Stores what came of a check, and schedules the next one. With no question and no verdict, the check is only put off.
--
-- ARGV: now, the stream's ref, the lease's token, the changes as JSON:
--   next_in_s  when the next check is due, if there is to be one
--   question   a question for the host's model: {id, to, body, asking}
--   verdict    the verdict, as an event for the stream. With it come:
--   check      the verdict and its evidence, as status shows them
--   counts     amounts to add to the monitor's counters
-- Keys: WATCH, DUE, DUE_SINCE; for a question QUESTION, QUESTIONS and CHANGES; for a verdict CHECKS, STREAM, DIRTY,
--   WAKE and METRICS
-- Returns false if the lease has passed to another worker.
local ref, changes = end_lease(CHECK_LEASE)
if not ref then return false end
local key = WATCH .. ref

redis.call('HDEL', key, 'check_lease')
-- A digest may have pulled the next check forward since the claim.
local check_again = redis.call('HDEL', key, 'check_again') == 1

local function post_question(question)
  local life_s = math.ceil(changes.next_in_s)
  redis.call('HSET', key, 'asking', question.asking, 'question', question.id)
  redis.call('SET', QUESTION .. question.id, ref, 'EX', life_s)
  redis.call('HSET', QUESTIONS .. question.to, ref, question.body)
  redis.call('EXPIRE', QUESTIONS .. question.to, life_s)
  redis.call('PUBLISH', CHANGES, question.to)
end

local function store_verdict()
  redis.call('HDEL', key, 'asking', 'question', 'answer')
  redis.call('LPUSH', CHECKS .. ref, changes.check)
  redis.call('LTRIM', CHECKS .. ref, 0, KEPT_CHECKS - 1)

  append(ref, changes.verdict)
  local last_entry = redis.call('XREVRANGE', STREAM .. ref, '+', '-', 'COUNT', 1)[1]
  redis.call('HSET', key, 'verdict_entry', last_entry[1], 'verdict_at', stamp(now))

  if not check_again then redis.call('HDEL', key, 'pulled_forward') end
  count(changes.counts)
  wake_digest()
end

if changes.question then post_question(changes.question) end
if changes.verdict then store_verdict() end

if check_again then
  schedule(ref, 0)
elseif changes.next_in_s then
  schedule(ref, changes.next_in_s)
else
  unschedule(ref)
end
return true
