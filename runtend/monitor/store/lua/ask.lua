-- Appends a person's request to the stream of a live watch or a session. ARGV: now, ref, event. Returns whether it is live.
if has_expired(ARGV[2]) or redis.call('HEXISTS', WATCH .. ARGV[2], 'finished') == 1 then return false end
append(ARGV[2], ARGV[3])
wake_digest()
return true
