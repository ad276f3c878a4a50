"""What can be told from a job's command line."""

import re

_START = r"(?:^|[;&|('\"]|\b(?:sudo|nohup|exec|time|then|do)\s)\s*(?:\w+=\S*\s+)*(?:[\w./-]*/)?"
_SAME_COMMAND = r"[^;&|]{0,400}"

_HANDS_OFF = re.compile(
    _START
    + "(?:"
    + rf"(?P<a>sbatch|qsub|bsub|condor_submit)\b(?!{_SAME_COMMAND}\s(?:--wait|-W|-K|-I\w?|-sync)(?:\s|$))"
    + rf"|(?P<b>(?:docker|podman)[ -](?:compose\s{_SAME_COMMAND}?\bup|compose up|run))"
    # Only the options before the image belong to docker: `docker run img ls -d` stays attached.
    + r"(?:\s+-[\w-]+(?:[= ][^\s-]\S*)?){0,40}?\s+(?:--detach|-[it]*d[it]*)(?:\s|$|['\"])"
    + r"|(?P<c>kubectl (?:apply|create)|systemctl (?:--user )?(?:re)?start)\b"
    + rf"|(?P<d>tmux new(?:-session)?|screen)\b{_SAME_COMMAND}\s-d\w*"
    + ")"
)


def hands_off(command: str) -> str | None:
    """The tool that submits the work elsewhere and returns, leaving nothing here to watch."""
    found = _HANDS_OFF.search(command)
    return found[found.lastgroup or 0] if found else None
