"""All that a session knows of one of its jobs."""

from typing import Literal

from runtend.protocol.model import Model


class JobSummary(Model):
    type: Literal["job"] = "job"
    watch: str
    state: Literal["running", "trouble", "dead", "done"]
    names: list[str]  # What a call that asks after this job would mention.
    service: bool = False
    detail: str = ""
    reminder: str | None = None
    command: str = ""
    error: str = ""  # The line that best shows what is wrong.
    succeeded: bool = False
    foreground: bool = False
    disowned: bool = False  # Its trouble was rated wrong, or went out of sight, so nothing fixed that.
