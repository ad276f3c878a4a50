-- Tells the digest what a harvest took. ARGV: now, ref, event. Returns wake.
local ref = ARGV[2]
redis.call('DEL', HARVESTING .. ref)
redis.call('ZREM', HARVESTS, ref)
if redis.call('EXISTS', WATCH .. ref) == 0 then return 0 end
append(ref, ARGV[3])
return should_wake()
