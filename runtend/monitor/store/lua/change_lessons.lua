-- Adds and deletes a user's lessons, and deletes the oldest ones that are over the limit.
--
-- ARGV: now, the user, then an id and a lesson as JSON for each change. An empty lesson deletes that id.
-- Keys: LESSONS, LESSON_DATES, CLUES, LESSON_VERSIONS
-- Returns how many lessons were new, or were there to delete.
local user = ARGV[2]
local FIRST_CHANGE = 3

local function clue_in_project(lesson)
  local filed_under = lesson.repository or ''
  if filed_under == '' then filed_under = lesson.project or '' end
  return lesson.clue .. ' ' .. filed_under
end

-- The lesson that had this clue may be shared while the new one is private, so the team must still find the old one.
local function file_clue(clue, id)
  local previous = redis.call('HGET', CLUES .. user, clue)
  if previous then
    local is_readable, lesson = pcall(cjson.decode, redis.call('HGET', LESSONS .. user, previous))
    if is_readable then redis.call('HSET', CLUES .. user, clue_in_project(lesson), previous) end
  end
  redis.call('HSET', CLUES .. user, clue, id)
end

-- Returns whether the lesson is new.
local function add(id, stored)
  if redis.call('HSETNX', LESSONS .. user, id, stored) == 0 then return false end
  local lesson = cjson.decode(stored)
  redis.call('ZADD', LESSON_DATES .. user, stamp(lesson.at), id)
  if lesson.clue ~= '' then file_clue(lesson.clue, id) end
  return true
end

-- Returns whether there was such a lesson.
local function remove(id)
  local stored = redis.call('HGET', LESSONS .. user, id)
  if not stored then return false end
  local lesson = cjson.decode(stored)
  for _, clue in ipairs({lesson.clue, clue_in_project(lesson)}) do
    if redis.call('HGET', CLUES .. user, clue) == id then redis.call('HDEL', CLUES .. user, clue) end
  end
  redis.call('ZREM', LESSON_DATES .. user, id)
  redis.call('HDEL', LESSONS .. user, id)
  return true
end

local function apply(id, stored)
  if stored == '' then return remove(id) end
  return add(id, stored)
end

local changed = 0
for i = FIRST_CHANGE, #ARGV, 2 do
  if apply(ARGV[i], ARGV[i + 1]) then changed = changed + 1 end
end
for _, id in ipairs(over_limit(LESSON_DATES .. user, MAX_LESSONS)) do remove(id) end
if changed > 0 then redis.call('HINCRBY', LESSON_VERSIONS, user, 1) end
return changed
