-- Finds a session's watches and its child sessions, so that the user's other records need not leave Redis.
--
-- ARGV: now, the user, the session's id
-- Keys: it reads LIVE, FINISHED, WATCH, SESSIONS and SESSION
-- Returns {the watches' refs, the children's ids}. Each list has the latest first, and live watches before the others.
local user = ARGV[2]
local id = ARGV[3]
local session = make_ref(user, id)

local watches = {}
for _, index in ipairs({LIVE, FINISHED}) do
  for _, ref in ipairs(redis.call('ZREVRANGE', index .. user, 0, -1)) do
    -- With pcall, a damaged record hides no other.
    if redis.pcall('HGET', WATCH .. ref, 'session') == session then table.insert(watches, ref) end
  end
end

local children = {}
local function add_if_child(other)
  local opened = cjson.decode(redis.call('GET', SESSION .. other))
  if opened.parent == id then table.insert(children, opened.session) end
end
for _, other in ipairs(redis.call('ZREVRANGE', SESSIONS .. user, 0, -1)) do
  pcall(add_if_child, other) -- It fails for a session that has expired or is damaged.
end
return {watches, children}
