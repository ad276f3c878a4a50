-- Leases the urgent streams, and then those that have waited longest. The choice is made here so that no two digests
-- make the same one.
--
-- ARGV: now, the lease's token, the lease in seconds, how many streams at most, 1 if the caller will try again soon
-- Keys: DIRTY, URGENT, WAKE, WATCH; it reads STREAM, SESSION, MUTES and PREFERENCES
-- Returns false if no stream waits, or else {claims, the refs of damaged records}. A claim is {ref, spec, state, the
-- session's opening event, 1 if more events follow, entries, mutes, preferences}.
local token = ARGV[2]
local lease_s = tonumber(ARGV[3])
local most = tonumber(ARGV[4])
local will_retry = ARGV[5] == '1'

local oldest = redis.call('ZRANGEBYSCORE', DIRTY, '-inf', stamp(now), 'WITHSCORES', 'LIMIT', 0, most)
local is_idle = #oldest == 0

-- To send a task costs more than a digest does, so none is sent while this one keeps up.
if is_idle and not will_retry then
  redis.call('DEL', WAKE)
elseif is_idle or now - tonumber(oldest[2]) < DIGEST_HELP_AFTER_S then
  redis.call('SET', WAKE, '1', 'PX', integer(DIGEST_HELP_AFTER_S * 1000))
end
if is_idle then return false end

local claims = {}
local damaged = {}
local taken = {}
local claimed_bytes = 0
local choices_by_user = {}

local function choices_of(user)
  if not choices_by_user[user] then
    local mutes = redis.call('ZRANGEBYSCORE', MUTES .. user, stamp(now), '+inf', 'WITHSCORES')
    choices_by_user[user] = {mutes = mutes, preferences = redis.call('GET', PREFERENCES .. user)}
  end
  return choices_by_user[user]
end

-- Returns as many of a stream's first entries as one digest takes, and their size.
local function first_entries(ref)
  local entries = {}
  local size = 0
  for _, entry in ipairs(redis.call('XRANGE', STREAM .. ref, '-', '+', 'COUNT', DIGEST_ENTRIES)) do
    if size >= DIGEST_BYTES then break end
    local events = entry[2][2] -- An entry is {id, {'e', events}}.
    table.insert(entries, entry)
    size = size + #events
  end
  return entries, size
end

local function claim(ref)
  redis.call('HSET', WATCH .. ref, DIGEST_LEASE.token, token)
  local spec, state, session, backlog = unpack(redis.call('HMGET', WATCH .. ref, 'spec', 'state', 'session', 'backlog'))
  if not spec then return delete(ref) end -- A session's keys expire by themselves.

  local entries, size = first_entries(ref)
  local may_be_cut = #entries == DIGEST_ENTRIES or size >= DIGEST_BYTES
  local more_follows = 0
  if backlog == '1' or (may_be_cut and redis.call('XLEN', STREAM .. ref) > #entries) then more_follows = 1 end

  local choices = choices_of(owner(ref))
  local opened = redis.call('GET', SESSION .. session)
  table.insert(claims, {ref, spec, state or '', opened, more_follows, entries, choices.mutes, choices.preferences})
  claimed_bytes = claimed_bytes + size
end

local function take(ref)
  taken[ref] = true
  redis.call('ZADD', DIRTY, stamp(now + lease_s), ref) -- If this fails, no record is to blame, so it is outside pcall.
  if not pcall(claim, ref) then table.insert(damaged, ref) end
end

-- Urgent streams get half of the claim, however long the others have waited, so that neither kind starves the other.
for _, ref in ipairs(redis.call('ZRANGE', URGENT, 0, most - 1)) do
  if #claims >= most / 2 or claimed_bytes >= DIGEST_BYTES then break end
  redis.call('ZREM', URGENT, ref)
  local free_at = redis.call('ZSCORE', DIRTY, ref)
  if free_at and tonumber(free_at) <= tonumber(stamp(now)) then take(ref) end
end

claimed_bytes = 0
for i = 1, #oldest, 2 do -- Each ref is followed by its score.
  local ref = oldest[i]
  if #claims < most and claimed_bytes < DIGEST_BYTES and not taken[ref] then take(ref) end
end
return {claims, damaged}
