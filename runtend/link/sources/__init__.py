"""The sources of jobs that run elsewhere than under us, such as in Slurm or in a container.

A source is one file here, with a subclass of `RemoteJob`, and one row in `SOURCES`. `runtend run` reads this list
before its job starts, so a row only names its class, which is imported when it is needed.
"""

import re
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from runtend.link.sources.job import RemoteJob


class Source(NamedTuple):
    name: str  # The option of `runtend watch`. It is stored with an agent's watches, so it must not change.
    metavar: str
    help: str
    submit_hint: str  # A pattern that occurs in every command that submits such a job. It may occur in others too.
    job_class: str  # As `module.Class`, in this package.
    programs: tuple[str, ...] = ()  # `runtend doctor` says which of these are installed.
    default: str | None = None  # With one, the option's value may be left out.

    @property
    def option(self) -> str:
        return f"--{self.name}"

    def may_be_submitted_by(self, command: str) -> bool:
        return bool(re.search(self.submit_hint, command, re.DOTALL))

    def load(self) -> "type[RemoteJob]":
        module, _, name = self.job_class.partition(".")
        job_class: type[RemoteJob] = getattr(import_module(f"{__name__}.{module}"), name)
        return job_class


SOURCES = (
    Source(
        name="slurm",
        metavar="JOB",
        help="A Slurm job or array of yours.",
        submit_hint=r"sbatch",
        job_class="slurm.SlurmJob",
        programs=("squeue",),
    ),
    Source(
        name="container",
        metavar="NAME",
        help="A Docker or Podman container.",
        submit_hint=r"(docker|podman)\b.*\brun\b",
        job_class="containers.Container",
        programs=("docker", "podman"),
    ),
)


def source_named(name: str) -> Source:
    return {source.name: source for source in SOURCES}[name]


def source_programs() -> list[str]:
    programs: list[str] = []
    for source in SOURCES:
        programs += source.programs
    return programs


def may_submit(command: str) -> bool:
    """Return whether the command may submit a job to any source. This is quick, since it loads none of them."""
    return any(source.may_be_submitted_by(command) for source in SOURCES)
