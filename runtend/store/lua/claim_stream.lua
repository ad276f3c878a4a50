-- Leases the stream that has waited longest. ARGV: now, token.
-- Returns false if none is free, else {ref, spec, state, session event, more follows, entries, mutes, preferences}.
redis.call('DEL', WAKE)
local ref = redis.call('ZRANGEBYSCORE', DIRTY, '-inf', stamp(now), 'LIMIT', 0, 1)[1]
if not ref then return false end

while redis.call('EXISTS', WATCH .. ref) == 0 do -- A session expired while no worker was up.
  delete(ref)
  ref = redis.call('ZRANGEBYSCORE', DIRTY, '-inf', stamp(now), 'LIMIT', 0, 1)[1]
  if not ref then return false end
end

redis.call('ZADD', DIRTY, stamp(now + DIGEST_LEASE_S), ref)
redis.call('HSET', WATCH .. ref, 'digest_token', ARGV[2])
local spec, state, session, backlog =
  unpack(redis.call('HMGET', WATCH .. ref, 'spec', 'state', 'session', 'backlog'))
local entries = redis.call('XRANGE', STREAM .. ref, '-', '+', 'COUNT', DIGEST_EVENTS)
local more = backlog == '1' or redis.call('XLEN', STREAM .. ref) > #entries
local mutes = redis.call('ZRANGEBYSCORE', MUTES .. owner(ref), stamp(now), '+inf', 'WITHSCORES')
local opened, preferences = redis.call('GET', SESSION .. session), redis.call('GET', PREFERENCES .. owner(ref))
return {ref, spec, state or '', opened, more and 1 or 0, entries, mutes, preferences}
