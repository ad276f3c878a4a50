-- Keeps a host's answer for the check that asked, and brings that check forward. ARGV: now, question ref, answer.
-- Returns false if the question is no longer out.
local ref = redis.call('GET', QUESTION .. ARGV[2])
if not ref or redis.call('HGET', WATCH .. ref, 'question') ~= ARGV[2] then return false end
redis.call('DEL', QUESTION .. ARGV[2])
redis.call('HSET', WATCH .. ref, 'answer', ARGV[3])
pull_check_forward(ref, 0)
return true
