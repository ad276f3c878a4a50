-- Notes that someone has seen how a watch ended.
--
-- ARGV: now, the watch's ref
-- Keys: WATCH, LISTED
-- Returns false if the watch has not finished.
local ref = ARGV[2]

if redis.call('HEXISTS', WATCH .. ref, 'finished') == 0 then return false end
if redis.call('HSETNX', WATCH .. ref, 'noticed', 1) == 1 then relist(ref) end
return true
