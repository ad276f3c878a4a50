-- Appends a person's wish to a live watch's stream. ARGV: now, ref, event. Returns false if it is not live, else wake.
if not redis.call('ZSCORE', LIVE .. owner(ARGV[2]), ARGV[2]) then return false end
append(ARGV[2], ARGV[3])
return should_wake()
