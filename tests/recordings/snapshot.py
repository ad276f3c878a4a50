"""What runtend says about each recording. To write the snapshot anew: python -m tests.recordings.snapshot"""

from runtend.protocol.settings import Settings
from tests.recordings.cases import FOLDER, JobCase, job_cases
from tests.recordings.replay import JobReplay

SNAPSHOT = FOLDER / "snapshot.txt"


def entry(case: JobCase) -> str:
    """Return the case's name, and under it a line for each message: its time, kind, cause and summary."""
    lines = [f"{case.name}: {case.label}"]
    for told in JobReplay(case.rows(), Settings()).run():
        message = told.message
        lines.append(f"  {told.at:5.1f} s  {message.kind} {message.cause}: {message.summary}")
    return "\n".join(lines)


def saved_entries() -> dict[str, str]:
    entries = SNAPSHOT.read_text(encoding="utf-8").strip().split("\n\n")
    return {text.partition(":")[0]: text for text in entries}


def main() -> None:
    entries = [entry(case) for case in job_cases()]
    SNAPSHOT.write_text("\n\n".join(entries) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
