"""Every Redis key, with its type and what it holds. `refs.py` says what a ref is.

A stream ref is that of a watch or of a session's stream. The Lua scripts get these names as constants.
"""

# There is one of each of these keys.
FORMAT = "rt:format"  # string: the stored data's format version
TOKENS = "rt:tokens"  # hash: SHA-256 of a token -> StoredToken
DIRTY = "rt:dirty"  # sorted set: stream ref -> when a digest may next claim it
URGENT = "rt:urgent"  # sorted set: stream ref -> since when it may go ahead of the others
DUE = "rt:due"  # sorted set: stream ref -> when its check is due, or should be sent again
DUE_SINCE = "rt:due-since"  # sorted set: stream ref -> when its check is due, however often it was sent again
ALARMS = "rt:alarms"  # sorted set: alarm ref -> when to look at it
WAITS_DUE = "rt:waits-due"  # sorted set: user -> when to look at the sessions that wait for them
HARVESTS = "rt:harvests"  # sorted set: a session stream's ref -> when to harvest it
SHARED = "rt:shared"  # set: `user/` and a Lesson's `filed_under`, for the lessons that the team may see
LESSON_VERSIONS = "rt:lesson-versions"  # hash: user -> a number that changes with their lessons
SETTINGS = "rt:settings"  # hash: a setting's name -> its value from the settings page, as JSON
LISTED = "rt:listed"  # stream: the refs of watches and sessions that a list would now find or order differently
METRICS = "rt:metrics"  # hash: counters, histograms as NAME:BUCKET and NAME:sum, and rule/USER/OUTCOME/CAUSE
SEEDED = "rt:seeded"  # set: the hashes of tokens that were added from a file, so that one can be revoked for good
CONTACT = "rt:contact"  # sorted set: watch ref -> when contact counts as lost
BACKLOGS = "rt:backlogs"  # sorted set: spool ref -> when to stop waiting for the rest of its backlog
WAKE = "rt:wake"  # string with a short life: a digest task is on its way, or keeping up
CHANGES = "rt:bell"  # channel: the session refs whose outbox has changed, or EVERY_SESSION for settings and tokens
RATE = "rt:rate"  # string: how far ahead of the clock the judge's calls are

# These are prefixes. The comment says what follows the prefix.
SPEND = "rt:spend:"  # + UTC day, hash: calls, tokens; calls, tokens, host-calls, host-tokens + :USER
PAUSE = "rt:pause:"  # + a judge's fingerprint, string: why and until when nobody should call it
PROBE = "rt:probe:"  # + probe ref, string: the verdict
UNCLAIMED = "rt:unclaimed:"  # + probe ref, string: it is there until someone takes the probe
TRIED = "rt:tried:"  # + probe ref, string: the settings that it is to try, as JSON
SHARED_CAUSES = "rt:told:"  # + session ref, hash: a cause that its watches share -> the notice that told of it
QUESTIONS = "rt:questions:"  # + session ref, hash: stream ref -> a HostQuestion that no link has taken yet
QUESTION = "rt:question:"  # + question ref, string that lasts until its deadline: the stream ref
BASELINES = "rt:baselines:"  # + user, hash: a job's key -> Baseline
RATINGS = "rt:ratings:"  # + user, hash: message id -> Rating
MACHINES = "rt:machines:"  # + user, hash: a machine's name -> MachineInfo
MARKS = "rt:marks:"  # + SHA-256 of a token, hash with a short life: for each limit, until when it is used up
TOKEN_USES = "rt:token-uses:"  # + a token's id, sorted set: a machine's name, or none -> when it last used the token
SPOOL = "rt:spool:"  # + spool ref, string: the highest sequence number accepted
BACKLOG = "rt:backlog:"  # + spool ref, set: the refs that wait for the end of its backlog
STREAM = "rt:stream:"  # + stream ref, stream: events not digested yet, a line each and several to an entry
# + stream ref, hash, with these fields:
#   what it is        spec, session
#   the digest's      state, card, mark, calm_until, finished, digest_token
#   what has come in  contact_at, unread_bytes, unread_since, backlog, held, urgent_until
#   its checks        generation, due_at, resends, check_token, check_lease, check_again, pulled_forward,
#                     verdict_entry, verdict_at
#   a host's judge    asking, question, answer
#   a session's wait  wait (its id), wait_told, wait_retry_at, wait_done
#   a person's        noticed: 1 once a watch's end is seen, or the `standing` in which anything else was seen
WATCH = "rt:watch:"
CHECKS = "rt:checks:"  # + stream ref, list: the last checks, newest first
MESSAGES = "rt:said:"  # + stream ref, list: its message refs, oldest first
MESSAGE = "rt:message:"  # + message ref, hash: body, receipt, at, seen_at, session, watch
OUTBOX = "rt:outbox:"  # + session ref, list: the message refs that are not seen yet
SESSION = "rt:session:"  # + session ref, string: its `session` event
ALARM = "rt:alarm:"  # + alarm ref, hash: body, at, watch, sent, token, told, attempts, recovered
WAITS = "rt:waits:"  # + user, sorted set: a session stream's ref -> since when it has waited for them, untold
TELLING = "rt:telling:"  # + user, hash about the task for their waits: sent, token, again
DESKTOP = "rt:desktop:"  # + session ref, list with a short life: lines for the desktop of its machine
LESSONS = "rt:lessons:"  # + user, hash: id -> Lesson
LESSON_DATES = "rt:lesson-dates:"  # + user, sorted set: id -> its date
# + user, hash: an error's clue -> the id of the latest lesson about it; and for each lesson that a later one took that
# place from, the clue, a space and its `filed_under` -> its id
CLUES = "rt:clues:"
HARVESTING = "rt:harvesting:"  # + a session stream's ref, string with a short life: a lease
LOGIN = "rt:login:"  # + SHA-256 of a cookie or of a one-time code, string: the hash of its token
PAGE_NOTE = "rt:page-note:"  # + SHA-256 of a kind and a cookie, string with a short life: what a form left for its page
PREFERENCES = "rt:preferences:"  # + user, string: Preferences
MUTES = "rt:mutes:"  # + user, sorted set: a mute's scope as JSON -> when it ends
LIVE = "rt:live:"  # + user, sorted set: watch ref -> when it began
FINISHED = "rt:finished:"  # + user, sorted set: watch ref -> when it finished
SESSIONS = "rt:sessions:"  # + user, sorted set: session ref -> when it was last heard of
