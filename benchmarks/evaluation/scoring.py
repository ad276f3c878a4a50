"""Scores one case by its first alert, with the default settings and no judge."""

import re
from collections import Counter
from dataclasses import dataclass, field

from benchmarks.evaluation.alerts import Alert
from benchmarks.evaluation.cases import Case, LogCase, Outcome
from benchmarks.evaluation.cpu import cpu_by_rule
from runtend.detect.jobs.rules import JobRules
from runtend.detect.sessions.rules import SessionRules
from runtend.protocol.settings import Settings

# The rules that a replay runs, by the section of the settings that holds them.
RULES = {"watch": JobRules().by_name(), "supervisor": SessionRules().by_name()}

DEFAULTS = Settings()
_ALARMING_LINE_END = re.compile(rb"(?i)(?:error|nan|fail|exception|traceback|fatal)[^\r\n]*(?:\r\n|\r|\n|$)")


@dataclass
class Score:
    case: Case
    outcome: Outcome
    alerts: list[Alert]
    delay: float | None = None  # Only a caught case has one, in the unit of its form.
    refusal: str | None = None  # Why the case could not be replayed.
    needs_its_rule: bool = False  # Without the rule that spoke first, it is not caught.
    search: "Score | None" = None  # For a log, what a plain search for alarming words scores.
    seconds: Counter[str] = field(default_factory=Counter)  # CPU time, by rule's file.


def score(case: Case) -> Score:
    try:
        with cpu_by_rule() as seconds:
            alerts = list(case.alerts(DEFAULTS))
    except Exception as error:
        return _refused(case, error)

    result = _score_alerts(case, alerts)
    result.seconds = seconds
    if result.outcome == "caught" and not case.set_aside:
        # The first alert decides a case, so no other rule's absence could change it.
        result.needs_its_rule = not _is_caught_without(case, alerts[0].rule)
    if isinstance(case, LogCase):
        result.search = _score_plain_search(case)
    return result


def _score_alerts(case: Case, alerts: list[Alert]) -> Score:
    if not alerts:
        return Score(case, case.outcome(None), alerts)

    first = alerts[0].position
    result = Score(case, case.outcome(first), alerts)
    if result.outcome == "caught":
        result.delay = case.delay(first)
    return result


def _refused(case: Case, error: Exception) -> Score:
    """A refusal or a crash counts against the product, and the other cases go on."""
    refusal = f"{type(error).__name__}: {error}"
    if case.faulty:
        return Score(case, "missed", [], refusal=refusal)
    return Score(case, "false", [], refusal=refusal)


def _is_caught_without(case: Case, rule: str) -> bool:
    if rule not in RULES[case.rule_section]:
        return True  # No rule was behind the alert, so there is none to switch off.

    settings = Settings.model_validate({case.rule_section: {rule: {"enabled": False}}})
    first = next(case.alerts(settings), None)
    return first is not None and case.outcome(first.position) == "caught"


def _score_plain_search(case: LogCase) -> Score:
    found = _ALARMING_LINE_END.search(case.file.read_bytes())
    if not found:
        return _score_alerts(case, [])
    return _score_alerts(case, [Alert("search", found.end())])
