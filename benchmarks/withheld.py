"""What the rules make of labelled logs when each is treated as output that was kept out of view.

python -m benchmarks.withheld FOLDER
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.evaluation.cases import Case
from benchmarks.evaluation.corpus import find_cases
from benchmarks.guard import guarded
from runtend.cli.replay.log import LogReplay
from runtend.detect.jobs.withholding import Withholder
from runtend.link.reading.intake import Intake
from runtend.link.reading.lines import LineReader
from runtend.link.reading.packed import unpacked
from runtend.protocol.events import Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor
from runtend.text.signatures import table_for


def measure(case: Case) -> Counter[str]:
    redactor = Redactor()
    purpose = redactor.label(case.label.get("purpose") or "", 2000)
    command = redactor.label(case.label.get("command") or "", 2000)
    spec = Started(at=0, watch="replay", session="replay", purpose=purpose, command=command)
    replay = LogReplay(spec, Intake(spec.watch, redactor), Settings(), private=True)
    with case.file.open("rb") as file:
        first = next(replay.run(unpacked(file)), None)
    told_at = None
    if first:
        told_at = first.offset

    counts = Counter([case.outcome(told_at)])
    if case.faulty:
        counts["faulty"] += 1
    else:
        counts["healthy"] += 1
        withholder = Withholder(b"")
        for line in LineReader(redactor).feed(case.file.read_bytes()):
            counts["lines"] += 1
            if withholder.line(line, table_for({})) == line:
                counts["whole"] += 1
    return counts


def main(folder: Path) -> None:
    totals = {True: Counter[str](), False: Counter[str]()}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        cases = [case for case in find_cases(folder, Path(scratch)) if case.form == "log"]
        for case, counts in zip(cases, pool.map(measure, cases), strict=True):
            totals[case.set_aside] += counts
            if not case.set_aside and not (counts["caught"] or counts["quiet"]):
                print(case.name, *counts.keys() & {"missed", "early", "false"})
    for name, count in (("set aside", totals[True]), ("tuning", totals[False])):
        print(
            f"{name}: caught {count['caught']} of {count['faulty']}, {count['early']} early, "
            f"{count['false']} false alarms of {count['healthy']}; "
            f"{count['whole'] / max(count['lines'], 1):.1%} of healthy logs' lines would leave as they are"
        )


if __name__ == "__main__":
    guarded(lambda: main(Path(sys.argv[1])))
