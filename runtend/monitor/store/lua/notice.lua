-- Notes that someone has seen how a watch ended. ARGV: now, ref.
if redis.call('HEXISTS', WATCH .. ARGV[2], 'finished') == 0 then return false end
if redis.call('HSETNX', WATCH .. ARGV[2], 'noticed', 1) == 1 then relist(ARGV[2]) end
return true
