"""Caps on everything stored, and the times and tables that the Lua scripts apply. They get these as constants."""

from runtend.protocol import checks, lessons, messages

# How long things are kept.
RETENTION_S = 7 * 24 * 3600
SPOOL_MEMORY_S = 30 * 24 * 3600  # This is longer than a link keeps an unsent spool, so a repeat is always known.
BASELINES_LAST_S = 90 * 24 * 3600
SHARED_CAUSE_S = 24 * 3600
DESKTOP_S = 30  # A later notification might come after the answer.

# How much is kept for each user.
MAX_LIVE_WATCHES = 2000
MAX_FINISHED_WATCHES = 500
MAX_SESSIONS = 500
MAX_LESSONS = lessons.MAX_LESSONS
MAX_BASELINES = 200
MAX_RATINGS = 500
MAX_MACHINES = 50

# How much is kept for each watch or session.
MAX_UNREAD_BYTES = 8 * 1024 * 1024
KEPT_CHECKS = 3
KEPT_MESSAGES = 50
MAX_PENDING_MESSAGES = 200

KEPT_CHANGES = 10_000  # A catalogue that is further behind than this reads everything again.

# Which receipt may follow which, and which receipts keep a message in the outbox.
REPLACES = messages.REPLACES
PENDING = messages.PENDING

# How much a digest claims at once. These keep a claim small enough to fit in its lease.
ENTRY_BYTES = 32 * 1024  # Events share an entry of a stream up to this size.
DIGEST_ENTRIES = 64
DIGEST_STREAMS = 24
DIGEST_BYTES = 256 * 1024
DIGEST_LEASE_S = 10

# When tasks are sent.
WAKE_S = 1  # A digest task has this long to start before the next event sends another.
DIGEST_HELP_AFTER_S = 0.25  # A stream that waits longer calls a second digest task in.
URGENT_S = 5  # Rules often need the pause or the lines after an alarming one.
ALARM_LEASE_S = 120

# What the reconciler takes for overdue, and how often it tries again.
SWEEP_REFS = 500
LONG_QUEUE = 100
DIGEST_GRACE_S = 0.5
CHECK_GRACE_S = 3
RESEND_DELAYS_S = (2, 4, 8, 16, 30)  # Backing off keeps the queue short while no worker is up.
LOST_AFTER_S = checks.LOST_AFTER_S
BACK_AFTER_S = LOST_AFTER_S - 5  # Lists may have taken a session for lost after this long, since clocks differ.
LOST_REPEAT_S = 3600

# Histograms count times up to these powers of two, in seconds.
SMALLEST_BUCKET = -4
LARGEST_BUCKET = 7

BURST_S = 5  # The judge's rate limiter lets this many seconds' worth of calls through at once.
