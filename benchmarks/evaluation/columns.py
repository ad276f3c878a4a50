"""Sums a group of scores up as the cells of one row, by the names of their columns."""

from statistics import median

from benchmarks.evaluation.intervals import median_interval, share_interval
from benchmarks.evaluation.scoring import Score

Row = dict[str, object]
NOTHING = "-"


def job_cells(scores: list[Score]) -> Row:
    """Crashes are counted apart, since an exit status alone gives most of them away."""
    quiet_failures = [score for score in scores if score.case.label["label"] == "quiet failure"]
    crashes = [score for score in scores if score.case.label["label"] == "crash"]
    return {
        "quiet failures caught": _share_with("caught", quiet_failures),
        "crashes caught": _share_with("caught", crashes),
        "early": len(_with("early", scores)),
        "missed": len(_with("missed", scores)),
        "false": _share_with("false", _healthy(scores)),
        "delay in seconds": _median_delay(scores, ".0f"),
        "refused": _count_refused(scores),
    }


def labelled_cells(scores: list[Score]) -> Row:
    return {
        "caught": _share_with("caught", _faulty(scores)),
        "early": _share_with("early", _faulty(scores)),
        "false": _share_with("false", _healthy(scores)),
        "delay": _median_delay(scores, "g"),
        "refused": _count_refused(scores),
    }


def run_cells(scores: list[Score]) -> Row:
    everyday = _in_group("everyday", scores)
    return {
        "exhausted": _share_with("caught", _in_group("exhausted", scores)),
        "calls left": _median_delay(scores, ".0%"),
        "solved": _share_with("false", _in_group("solved", scores)),
        "everyday": _share_with("false", everyday),
        "steers per 1,000 everyday calls": _steers_per_thousand_calls(everyday),
        "refused": _count_refused(scores),
    }


def rule_cells(rule: str, scores: list[Score]) -> Row:
    """A case is credited to the rule that spoke first."""
    decided = [score for score in scores if score.alerts and score.alerts[0].rule == rule]
    false_messages = []
    for score in _healthy(scores):
        false_messages += [alert for alert in score.alerts if alert.rule == rule]

    return {
        "caught": _share(len(_with("caught", decided)), len(_faulty(scores))),
        "only it": len([score for score in decided if score.needs_its_rule]),
        "early": len(_with("early", decided)),
        "false": _share(len(_with("false", decided)), len(_healthy(scores))),
        "false messages": len(false_messages),
        "delay": _median_delay([score for score in decided if score.case.form != "run"], "g"),
    }


def _faulty(scores: list[Score]) -> list[Score]:
    return [score for score in scores if score.case.faulty]


def _healthy(scores: list[Score]) -> list[Score]:
    return [score for score in scores if not score.case.faulty]


def _with(outcome: str, scores: list[Score]) -> list[Score]:
    return [score for score in scores if score.outcome == outcome]


def _in_group(group: str, scores: list[Score]) -> list[Score]:
    return [score for score in scores if score.case.label["group"] == group]


def _count_refused(scores: list[Score]) -> int:
    return len([score for score in scores if score.refusal])


def _steers_per_thousand_calls(scores: list[Score]) -> str:
    replayed = [score for score in scores if not score.refusal]
    calls = sum(score.case.label["calls"] for score in replayed)
    if not calls:
        return NOTHING
    steers = sum(len(score.alerts) for score in replayed)
    return f"{1000 * steers / calls:.2f}"


def _share_with(outcome: str, scores: list[Score]) -> str:
    return _share(len(_with(outcome, scores)), len(scores))


def _share(count: int, total: int) -> str:
    if not total:
        return NOTHING
    low, high = share_interval(count, total)
    return f"{count}/{total} ({100 * low:.1f}-{high:.1%})"


def _median_delay(scores: list[Score], number_format: str) -> str:
    delays = [score.delay for score in scores if score.delay is not None]
    if not delays:
        return NOTHING

    text = format(median(delays), number_format)
    interval = median_interval(delays)
    if interval:
        low, high = interval
        text += f" ({low:{number_format}}-{high:{number_format}})"
    return text
