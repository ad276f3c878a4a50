"""What `top` shows: the monitor's latest answer, and where its person is in it."""

from dataclasses import dataclass, field

from runtend.protocol.attention import Listed, Urgency
from runtend.protocol.events import Timestamp
from runtend.protocol.leftovers import Leftover
from runtend.protocol.status import Glance, WatchSummary
from runtend.protocol.wording.listing import own_rows, without_awaited_jobs
from runtend.protocol.wording.rows import ListRow

SHOWN_ENDED = 5
LEFT_ALONE_S = 60


@dataclass
class Detail:
    row: ListRow
    text: str = "Asking the monitor…"
    scrolled: int = 0


@dataclass
class Board:
    rows: list[ListRow] = field(default_factory=list)
    everything: list[Listed] = field(default_factory=list)  # Also what has no row, such as subagents.
    leftovers: list[Leftover] = field(default_factory=list)  # This machine's, of which the monitor knows nothing.
    place: int = 0  # Of the selected row.
    scrolled: int = 0
    detail: Detail | None = None
    notice: str = ""
    last_key_at: Timestamp = 0
    answered_at: Timestamp | None = None
    blind: str = ""  # Why the rows may be out of date.
    behind: bool = False

    @property
    def selected(self) -> ListRow | None:
        if self.detail:
            return self.detail.row
        if self.rows:
            return self.rows[self.place]
        return None

    def hear(self, glance: Glance, at: Timestamp) -> None:
        before = self.selected
        self.rows = _without_clutter(own_rows(glance.watches, glance.sessions, glance.now))
        self.everything = [*glance.watches, *glance.sessions]
        self.answered_at = at
        self.blind = ""
        self.behind = glance.behind

        ids = [row.listed.id for row in self.rows]
        if not self.detail and at - self.last_key_at > LEFT_ALONE_S:
            self.place = 0  # To follow a row as it sinks would scroll what is urgent out of view.
        elif before and before.listed.id in ids:
            self.place = ids.index(before.listed.id)
            if self.detail:
                self.detail.row = self.rows[self.place]
        self._keep_within_the_rows()

    def move(self, by: int) -> None:
        if self.detail:
            self.detail.scrolled = max(self.detail.scrolled + by, 0)
        else:
            self.place += by
            self._keep_within_the_rows()

    def _keep_within_the_rows(self) -> None:
        self.place = max(min(self.place, len(self.rows) - 1), 0)


def _without_clutter(rows: list[ListRow]) -> list[ListRow]:
    live = [row for row in without_awaited_jobs(rows) if row.standing.urgency is not Urgency.OVER]
    ended = [row for row in rows if row.standing.urgency is Urgency.OVER and not _was_one_call(row.listed)]
    return live + ended[:SHOWN_ENDED]


def _was_one_call(listed: Listed) -> bool:
    """Return whether it is a command that an agent waited for. There are many, and the agent has dealt with each."""
    return isinstance(listed, WatchSummary) and listed.foreground
