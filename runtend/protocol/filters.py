"""What a list of watches, sessions or lessons is narrowed to. It is all in the URL."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field

from runtend.protocol.session_card import SessionCondition
from runtend.protocol.setting_types import ANY_CASE

if TYPE_CHECKING:
    from typing_extensions import Self

WatchState = Literal[
    "", "attention", "running", "ok", "trouble", "lost_contact", "judge_failing", "finished", "succeeded", "failed"
]
SessionState = Literal["", "attention", SessionCondition]


class Filter(BaseModel):
    query: str = Field(default="", max_length=4000, description="Words that must all occur, in any letter case")
    owner: Annotated[str, ANY_CASE] = Field(default="", max_length=100)
    project: str = Field(default="", max_length=1024)
    within_s: float = Field(default=0, ge=0, le=1e10, description="Only what ran or was learnt this recently")
    page: int = Field(default=1, ge=1, le=100_000)
    limit: int = Field(default=25, ge=1, le=200, description="Rows to a page")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Self":
        """Return a filter of the options that a person gave. The monitor checks them, and says what is wrong."""
        given = {name: value for name, value in options.items() if value}
        return cls.model_construct(**given)

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.limit


class WatchFilter(Filter):
    state: Annotated[WatchState, ANY_CASE] = ""


class SessionFilter(Filter):
    state: Annotated[SessionState, ANY_CASE] = ""
