"""The scores as tables. Of the part set aside, only totals are shown."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median

from benchmarks.evaluation.corpus import GROUPS
from benchmarks.evaluation.intervals import median_interval, share_interval
from benchmarks.evaluation.scoring import Score
from runtend.detect.jobs.rules import JobRules
from runtend.protocol.settings import SupervisorSettings
from runtend.text.display import brief

Row = Sequence[object]
_LABELLED = ("caught", "early", "false", "delay", "refused")
_BY_OUTCOME = ("exhausted", "calls left", "solved", "everyday", "steers per 1,000 everyday calls", "refused")


def report(scores: list[Score]) -> Iterator[str]:
    tuning = [score for score in scores if not score.case.set_aside]
    forms = [("log", "Logs", _LABELLED, _labelled), ("session", "Sessions", _LABELLED, _labelled)]
    for form, title, columns, cells in [*forms, ("run", "Runs steered, by outcome", _BY_OUTCOME, _by_outcome)]:
        of_form = [score for score in scores if score.case.form == form]
        yield from _table(title, ("collection", "part", *columns), _totals(of_form, cells))
        programs = _grouped((score for score in tuning if score.case.form == form), lambda score: score.case.program)
        rows = [(program, *cells(members)) for program, members in programs.items()]
        yield from _table(f"{title}: tuning part, by kind of program", ("program", *columns), rows)
    for title, names, members in (
        ("Job rules", JobRules().by_name(), [score for score in tuning if score.case.form == "log"]),
        ("Session rules", SupervisorSettings().rules, [score for score in tuning if score.case.form != "log"]),
    ):
        columns = ("rule", "caught", "only it", "early", "false", "false messages", "delay")
        yield from _table(f"{title}: tuning part", columns, _by_rule(names, members))
        yield from _table(f"{title}: CPU time on the tuning part", ("file", "seconds", "share"), _times(members))
    yield from _table("Wrong cases: tuning part", ("case", "outcome", "alerts", "why it has its label"), _wrong(tuning))


def _totals(scores: list[Score], cells: Callable[[list[Score]], Row]) -> Iterator[Row]:
    collections = _grouped(scores, lambda score: score.case.collection)
    for name, members in [*collections.items(), *([("(all)", scores)] if len(collections) > 1 else [])]:
        parts = _grouped(members, lambda score: "set aside" if score.case.set_aside else "tuning")
        for part, held in [*parts.items(), *([("both", members)] if len(parts) > 1 else [])]:
            yield (name, part, *cells(held))
        for part, held in parts.items() if name == "(all)" or len(collections) == 1 else ():
            if searched := [score.search for score in held if score.search]:
                yield ("(plain search)", part, *cells(searched))


def _labelled(scores: list[Score]) -> Row:
    faulty, outcomes = sum(score.case.faulty for score in scores), Counter(score.outcome for score in scores)
    return (
        _share(outcomes["caught"], faulty),
        _share(outcomes["early"], faulty),
        _share(outcomes["false"], len(scores) - faulty),
        _median(scores, "g"),
        sum(bool(score.refusal) for score in scores),
    )


def _by_outcome(scores: list[Score]) -> Row:
    groups = [[score for score in scores if score.case.label["group"] == group] for group in GROUPS]
    exhausted, solved, everyday = (_share(sum(s.outcome in ("caught", "false") for s in g), len(g)) for g in groups)
    read = [score for score in groups[-1] if not score.refusal]
    calls = sum(score.case.label["calls"] for score in read)
    rate = f"{1000 * sum(len(score.alerts) for score in read) / calls:.2f}" if calls else "-"
    return exhausted, _median(scores, ".0%"), solved, everyday, rate, sum(bool(score.refusal) for score in scores)


def _by_rule(names: Iterable[str], scores: list[Score]) -> Iterator[Row]:
    """A case goes to the rule that spoke first."""
    if not scores:
        return
    faulty = sum(score.case.faulty for score in scores)
    false_messages = Counter(alert.rule for score in scores if not score.case.faulty for alert in score.alerts)
    firsts = _grouped((score for score in scores if score.alerts), lambda score: score.alerts[0].rule)
    for rule in dict.fromkeys([*names, *firsts, *false_messages]):
        decided = firsts.get(rule, [])
        outcomes = Counter(score.outcome for score in decided)
        yield (
            rule,
            _share(outcomes["caught"], faulty),
            sum(score.needs_its_rule for score in decided),
            outcomes["early"],
            _share(outcomes["false"], len(scores) - faulty),
            false_messages[rule],
            _median([score for score in decided if score.case.form != "run"], "g"),
        )


def _times(scores: list[Score]) -> Iterator[Row]:
    seconds = sum((score.seconds for score in scores), Counter())
    for file, spent in seconds.most_common():
        yield file, f"{spent:.2f}", f"{spent / seconds.total():.1%}"


def _wrong(scores: list[Score]) -> Iterator[Row]:
    for score in scores:
        if score.outcome not in ("caught", "quiet"):
            alerts = ", ".join(f"{alert.rule} at {alert.position}" for alert in score.alerts[:3]) or "-"
            why = brief(score.refusal or str(score.case.label.get("why", "")), 120)
            yield score.case.name, "refused" if score.refusal else score.outcome, alerts, why


def _share(count: int, total: int) -> str:
    if not total:
        return "-"
    low, high = share_interval(count, total)
    return f"{count}/{total} ({100 * low:.1f}-{high:.1%})"


def _median(scores: list[Score], form: str) -> str:
    if not (delays := [score.delay for score in scores if score.delay is not None]):
        return "-"
    interval = median_interval(delays)
    return f"{median(delays):{form}}" + (f" ({interval[0]:{form}}-{interval[1]:{form}})" if interval else "")


def _grouped(scores: Iterable[Score], key: Callable[[Score], str]) -> dict[str, list[Score]]:
    groups = defaultdict(list)
    for score in scores:
        groups[key(score)].append(score)
    return dict(sorted(groups.items()))


def _table(title: str, columns: Row, rows: Iterable[Row]) -> Iterator[str]:
    """Plain text, so that two reports can be compared with diff."""
    cells = [[str(cell) for cell in row] for row in (columns, *rows)]
    if len(cells) > 1:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        yield f"## {title}"
        yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        yield ""
