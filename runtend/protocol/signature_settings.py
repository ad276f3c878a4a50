"""The settings that add a signature, or change a built-in one."""

from typing import Annotated, Any

from pydantic import Field

from runtend.protocol.setting_types import ANY_CASE, Patterns, Section
from runtend.text.signatures import DEFAULT_KIND, DEFAULT_WEIGHT, Weight, built_in


class SignatureSettings(Section):
    """An entry of the table in `signatures.toml`, which explains the fields."""

    pattern: Patterns = ()
    unless: Patterns = ()
    weight: Annotated[Weight, ANY_CASE] = DEFAULT_WEIGHT
    kind: str = Field(default=DEFAULT_KIND, pattern=r"^[a-z][a-z0-9_]{0,39}$")
    summary: str = Field(default="", max_length=160)
    enabled: bool = True

    def changes(self) -> dict[str, Any]:
        """Return only the fields that the user set, so that a built-in entry keeps its others."""
        return self.model_dump(exclude_unset=True)


def known_or_complete(signatures: dict[str, SignatureSettings]) -> dict[str, SignatureSettings]:
    """Reject an entry that has no pattern and changes no built-in entry."""
    for name, entry in signatures.items():
        if not entry.pattern and name not in built_in():
            raise ValueError(f"{name} needs a pattern, or the name of a built-in entry: {', '.join(built_in())}")
    return signatures
