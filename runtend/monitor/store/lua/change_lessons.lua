-- Adds and deletes a user's lessons. ARGV: now, user, then pairs of id and lesson, where an empty lesson deletes.
-- Returns how many were new, or were there to delete.
local user, changed = ARGV[2], 0

local function clue_in_project(lesson)
  local filed_under = lesson.repository or ''
  if filed_under == '' then filed_under = lesson.project or '' end
  return lesson.clue .. ' ' .. filed_under
end

-- The lesson that had this clue may be shared while the new one is private, so the team must still find it.
local function file_clue(clue, id)
  local previous = redis.call('HGET', CLUES .. user, clue)
  if previous then
    local readable, lesson = pcall(cjson.decode, redis.call('HGET', LESSONS .. user, previous))
    if readable then redis.call('HSET', CLUES .. user, clue_in_project(lesson), previous) end
  end
  redis.call('HSET', CLUES .. user, clue, id)
end

local function remove(id)
  local stored = redis.call('HGET', LESSONS .. user, id)
  if not stored then return 0 end
  local lesson = cjson.decode(stored)
  for _, clue in ipairs({lesson.clue, clue_in_project(lesson)}) do
    if redis.call('HGET', CLUES .. user, clue) == id then redis.call('HDEL', CLUES .. user, clue) end
  end
  redis.call('ZREM', LESSON_DATES .. user, id)
  return redis.call('HDEL', LESSONS .. user, id)
end

for i = 3, #ARGV, 2 do
  local id, lesson = ARGV[i], ARGV[i + 1]
  if lesson == '' then
    changed = changed + remove(id)
  elseif redis.call('HSETNX', LESSONS .. user, id, lesson) == 1 then
    local fields = cjson.decode(lesson)
    redis.call('ZADD', LESSON_DATES .. user, stamp(fields.at), id)
    if fields.clue ~= '' then file_clue(fields.clue, id) end
    changed = changed + 1
  end
end
for _, id in ipairs(over_limit(LESSON_DATES .. user, MAX_LESSONS)) do remove(id) end
if changed > 0 then redis.call('HINCRBY', LESSON_VERSIONS, user, 1) end
return changed
