"""The words that tell a person of the agents that wait for them."""

from collections.abc import Sequence
from typing import NamedTuple

from runtend.detect.escalation.alerts import no_mentions, whose
from runtend.detect.escalation.waits import WaitingSession
from runtend.protocol.events import Need
from runtend.protocol.wording.phrases import FALSE_CLAIM
from runtend.text.display import UNTRUSTED, brief, duration, quote

DESCRIBED_AGENTS = 5
NAME_CHARS = 40
QUOTED_CHARS = 240
DESKTOP_QUOTE_CHARS = 80


class WaitWords(NamedTuple):
    headline: str  # It completes "the agent …".
    label: str
    text: str  # Untrusted.


_OF_A_NEED: dict[Need, tuple[str, str]] = {
    "permission": ("needs your permission", "for"),
    "answer": ("needs your answer", "question"),
    "failed": ("has stopped on an error", "error"),
}


def for_destination(waits: Sequence[WaitingSession], owner: str, public_url: str | None) -> tuple[str, str]:
    """Return the title and the body of one alert for all these waits."""
    lines = []
    for wait in waits[:DESCRIBED_AGENTS]:
        lines += _describe(wait, owner)
    if len(waits) > DESCRIBED_AGENTS:
        lines.append(f"And {len(waits) - DESCRIBED_AGENTS} more.")

    body = [no_mentions(line) for line in lines]
    body.append(f"More: {_more(waits, owner, public_url)}")
    return no_mentions(f"[runtend] {_title(waits)}"), "\n".join(body)


def for_desktop(waits: Sequence[WaitingSession]) -> str:
    """Return one line, which a banner has room for."""
    if len(waits) > 1:
        each = [f"{_project(wait)} {_words(wait).headline}" for wait in waits]
        return f"{len(waits)} agents wait for you: {'; '.join(each)}"

    wait = waits[0]
    line = _title(waits)
    text = _words(wait).text
    if text:
        line += f': "{brief(text, DESKTOP_QUOTE_CHARS)}"'
    if wait.card.request:
        line += f'. Task: "{brief(wait.card.request, DESKTOP_QUOTE_CHARS)}"'
    return line


def _title(waits: Sequence[WaitingSession]) -> str:
    if len(waits) == 1:
        return f"{_project(waits[0])}: the agent {_words(waits[0]).headline}"
    projects = dict.fromkeys(_project(wait) for wait in waits[:DESCRIBED_AGENTS])
    return f"{len(waits)} agents wait for you: {', '.join(projects)}"


def _describe(wait: WaitingSession, owner: str) -> list[str]:
    words = _words(wait)
    where = _project(wait)
    if wait.opened.machine:
        where += f" on {brief(wait.opened.machine, NAME_CHARS)}"
    agent = f"{whose(owner)} {brief(wait.opened.host, NAME_CHARS)} agent in {where}"
    if wait.card.false_claim:
        lines = [f"{agent} {words.headline}."]
    else:
        lines = [f"{agent} {words.headline}, and has waited {duration(wait.age_s)}."]

    labelled = {"task": wait.card.request, words.label: words.text}
    quoted = [f"{label}: {text}" for label, text in labelled.items() if text]
    if quoted:
        lines += [UNTRUSTED, *quote(quoted, QUOTED_CHARS)]
    return lines


def _words(wait: WaitingSession) -> WaitWords:
    need = wait.card.need
    if need:
        headline, label = _OF_A_NEED[need.kind]
        return WaitWords(headline, label, need.asked)

    if wait.card.false_claim:
        return WaitWords(FALSE_CLAIM, "run", wait.card.false_claim.run)

    turn = wait.card.finished
    assert turn, "a session waits either for a need or for a look at its turn"
    return WaitWords(f"has finished a turn of {duration(turn.worked_s)}", "it said", turn.reply)


def _project(wait: WaitingSession) -> str:
    return brief(wait.opened.project or wait.opened.cwd or wait.opened.session, NAME_CHARS)


def _more(waits: Sequence[WaitingSession], owner: str, public_url: str | None) -> str:
    if not public_url:
        return "runtend top"
    if len(waits) > 1:
        return public_url
    return f"{public_url.rstrip('/')}/sessions/{owner}/{waits[0].opened.session}"
