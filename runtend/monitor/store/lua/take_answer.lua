-- Keeps a host's answer for the check that asked, and brings that check forward.
--
-- ARGV: now, the question's ref, the answer as JSON
-- Keys: QUESTION, WATCH, DUE, DUE_SINCE
-- Returns false if the question is no longer out.
local question = ARGV[2]
local answer = ARGV[3]

local ref = redis.call('GET', QUESTION .. question)
if not ref or redis.call('HGET', WATCH .. ref, 'question') ~= question then return false end
redis.call('DEL', QUESTION .. question)
redis.call('HSET', WATCH .. ref, 'answer', answer)
pull_check_forward(ref, 0)
return true
