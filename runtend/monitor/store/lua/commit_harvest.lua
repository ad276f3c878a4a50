-- Tells the digest what a harvest took. ARGV: now, ref, event.
local ref = ARGV[2]
redis.call('DEL', HARVESTING .. ref)
redis.call('ZREM', HARVESTS, ref)
if redis.call('EXISTS', WATCH .. ref) == 0 then return end
append(ref, ARGV[3])
wake_digest()
