-- Appends a verdict and schedules the next check. ARGV: now, ref, token, verdict, check, delay, and the
-- delay if it was pulled forward meanwhile. A check that is only put off has an empty verdict, and
-- the last one a negative delay.
-- Returns false if the lease has passed to another worker, else {generation or 0, pulled forward, wake}.
local ref = ARGV[2]
local key = WATCH .. ref
if redis.call('HGET', key, 'check_token') ~= ARGV[3] then return false end

local again = redis.call('HDEL', key, 'check_again')
redis.call('HDEL', key, 'check_token', 'check_lease')
local wake = 0
if ARGV[4] ~= '' then
  redis.call('LPUSH', CHECKS .. ref, ARGV[5])
  redis.call('LTRIM', CHECKS .. ref, 0, KEPT_CHECKS - 1)
  append(ref, ARGV[4])
  local verdict = cjson.decode(ARGV[4])
  redis.call('HINCRBY', METRICS, 'checks', 1)
  redis.call('HINCRBYFLOAT', METRICS, 'judge_tokens', verdict.tokens)
  if type(verdict.outage) == 'string' then redis.call('HINCRBY', METRICS, 'judge_errors', 1) end
  wake = should_wake()
end
if again == 0 and tonumber(ARGV[6]) < 0 then
  redis.call('HINCRBY', key, 'generation', 1)
  redis.call('HDEL', key, 'due_at')
  redis.call('ZREM', DUE, ref)
  redis.call('ZREM', DUE_SINCE, ref)
  return {0, 0, wake}
end
return {schedule(ref, again == 1 and ARGV[7] or ARGV[6]), again, wake}
