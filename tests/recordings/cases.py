"""Finds the recorded cases, and reads the label at the top of each one's script."""

import hashlib
import json
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

import tomllib

FOLDER = Path(__file__).parent
SET_ASIDE_ONE_IN = 4


def is_set_aside(name: str) -> bool:
    """Return whether the case is one that nobody may tune the rules on."""
    return int(hashlib.sha256(name.encode()).hexdigest(), 16) % SET_ASIDE_ONE_IN == 0


@dataclass(frozen=True)
class JobCase:
    """A script's header. README.md describes the fields."""

    script: Path
    label: Literal["healthy", "quiet failure", "crash"]
    why: str
    command: str
    cause: str = ""
    onset: str | float = 0
    seconds: float = 150
    terminal: bool = False
    service: bool = False
    foreground: bool = False
    slurm_job: str = ""

    @property
    def name(self) -> str:
        return self.script.stem

    @property
    def recording(self) -> Path:
        return self.script.with_suffix(".jsonl")

    def rows(self) -> list[dict]:
        return [json.loads(line) for line in self.recording.read_bytes().splitlines()]

    def onset_s(self) -> float:
        """Return the second at which the fault began. An onset given as text is the moment that it was printed."""
        if not isinstance(self.onset, str):
            return self.onset

        printed = ""
        for row in self.rows():
            printed += row.get("wrote", "") + "\n".join(row.get("lines", []))
            if self.onset in printed:
                return row["at"]
        raise ValueError(f"{self.name} never printed its onset, {self.onset!r}")


def read_header(script: Path) -> dict:
    """Return the TOML in the comment lines that the script begins with."""
    comments = takewhile(lambda line: line.startswith("# "), script.read_text(encoding="utf-8").splitlines())
    return tomllib.loads("\n".join(line.removeprefix("# ") for line in comments))


def job_case(script: Path) -> JobCase:
    return JobCase(script, **read_header(script))


def job_cases() -> list[JobCase]:
    return [job_case(script) for script in sorted(FOLDER.glob("jobs/*.sh"))]
