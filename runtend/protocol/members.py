"""What an admin is told of a member's name, and of its tokens."""

from pydantic import Field

from runtend.protocol.events import Timestamp
from runtend.protocol.model import Model
from runtend.protocol.status import TokenInfo
from runtend.text.display import brief, counted

LOCAL_USER = "local"  # The one member of a local monitor.
SHOWN_MACHINES = 5
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$"
MAX_LABEL = 60


class StoredToken(TokenInfo):
    label: str = ""


class ListedToken(StoredToken):
    own: bool = Field(default=False, description="The monitor's own, which cannot be revoked")
    last_used_at: Timestamp | None = Field(default=None, description="To within a minute; null if none is recorded")
    machines: list[str] = Field(default=[], description="Those that it was used from, the latest first")

    def machines_in_words(self) -> str:
        names = ", ".join(brief(name, 40) for name in self.machines[:SHOWN_MACHINES])
        if len(self.machines) > SHOWN_MACHINES:
            return f"{names} and {len(self.machines) - SHOWN_MACHINES} more"
        return names


class Holdings(Model):
    """How much the monitor keeps under a name."""

    tokens: int
    jobs: int
    sessions: int
    baselines: int
    ratings: int
    mutes: int
    lessons: int
    shared_projects: int
    personal_settings: bool

    @property
    def is_empty(self) -> bool:
        return not any(dict(self).values())

    def in_words(self) -> str:
        counts = {
            "token": self.tokens,
            "job": self.jobs,
            "session": self.sessions,
            "baseline": self.baselines,
            "rating": self.ratings,
            "mute": self.mutes,
            "lesson": self.lessons,
            "shared project": self.shared_projects,
        }
        parts = [counted(count, noun) for noun, count in counts.items() if count]
        if self.personal_settings:
            parts.append("personal settings")
        return ", ".join(parts)


class TokenRequest(Model):
    name: str = Field(pattern=NAME_PATTERN, description="The user; case is ignored")
    admin: bool = False
    label: str = Field(default="", max_length=MAX_LABEL, description="To tell it from the user's other tokens")


class NewToken(Model):
    # An earlier release's monitor sends neither `id` nor `in_use`, and the token that it has made must not be lost.
    token: str = Field(description="Shown this once: only its hash is stored")
    id: str = ""
    public_url: str | None
    in_use: Holdings | None = Field(
        default=None, description="What the name already had, all of which the new token reaches"
    )


class StartedAfresh(Model):
    had: Holdings
    lessons_moved_to: str | None
