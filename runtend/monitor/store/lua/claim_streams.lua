-- Leases the urgent streams, then those that have waited longest. ARGV: now, token, lease in seconds, how many,
-- whether the caller will try again. The choice is made here so that no two digests make the same one.
-- Returns {claims, the refs of damaged records}. A claim is {ref, spec, state, session event, more follows, entries,
-- mutes, preferences}.
local most, claims, damaged, bytes, owners = tonumber(ARGV[4]), {}, {}, 0, {}
local oldest = redis.call('ZRANGEBYSCORE', DIRTY, '-inf', stamp(now), 'WITHSCORES', 'LIMIT', 0, most)
local since = oldest[1] and tonumber(oldest[2])

-- Sending a task costs more than a digest, so none is sent while this one keeps up.
if not since and ARGV[5] == '0' then
  redis.call('DEL', WAKE)
elseif not since or now - since < DIGEST_HELP_AFTER_S then
  redis.call('SET', WAKE, '1', 'PX', string.format('%d', DIGEST_HELP_AFTER_S * 1000))
end
if not since then return false end

local function claim(ref)
  redis.call('HSET', WATCH .. ref, DIGEST_LEASE.token, ARGV[2])
  local spec, state, session, backlog =
    unpack(redis.call('HMGET', WATCH .. ref, 'spec', 'state', 'session', 'backlog'))
  if not spec then return delete(ref) end -- A session's keys expire by themselves.
  local entries, user, size = {}, owner(ref), 0
  for _, entry in ipairs(redis.call('XRANGE', STREAM .. ref, '-', '+', 'COUNT', DIGEST_ENTRIES)) do
    if size >= DIGEST_BYTES then break end
    entries[#entries + 1], size = entry, size + #entry[2][2]
  end
  local may_be_cut = #entries == DIGEST_ENTRIES or size >= DIGEST_BYTES
  local more = backlog == '1' or (may_be_cut and redis.call('XLEN', STREAM .. ref) > #entries)
  owners[user] = owners[user] or {
    redis.call('ZRANGEBYSCORE', MUTES .. user, stamp(now), '+inf', 'WITHSCORES'), redis.call('GET', PREFERENCES .. user)
  }
  local opened = redis.call('GET', SESSION .. session)
  table.insert(claims, {ref, spec, state or '', opened, more and 1 or 0, entries, owners[user][1], owners[user][2]})
  bytes = bytes + size
end

local taken = {}
local function take(ref)
  taken[ref] = true
  redis.call('ZADD', DIRTY, stamp(now + tonumber(ARGV[3])), ref) -- Outside pcall: if this fails, no record is to blame.
  if not pcall(claim, ref) then table.insert(damaged, ref) end
end

-- They get half of the claim, however long the others have waited. So neither kind can starve the other.
for _, ref in ipairs(redis.call('ZRANGE', URGENT, 0, most - 1)) do
  if #claims >= most / 2 or bytes >= DIGEST_BYTES then break end
  redis.call('ZREM', URGENT, ref)
  local free_at = redis.call('ZSCORE', DIRTY, ref)
  if free_at and tonumber(free_at) <= tonumber(stamp(now)) then take(ref) end
end
bytes = 0
for i = 1, #oldest, 2 do
  if #claims < most and bytes < DIGEST_BYTES and not taken[oldest[i]] then take(oldest[i]) end
end
return {claims, damaged}
