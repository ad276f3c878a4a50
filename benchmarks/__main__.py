"""Runs the parts of the benchmark. `MEASURES` make a Markdown table of today's code beside the release. Linux only."""

import argparse
import importlib
import sys
from functools import partial

from benchmarks import laptop
from benchmarks.builds import builds
from benchmarks.guard import guarded
from benchmarks.load import events, flood, watches

MEASURES = {
    "calm": laptop.calm_jobs,
    "starts": laptop.starts,
    "flood": flood.measure,
    "copying": flood.copying,
    "events": events.measure,
    "1000": watches.with_1000,
    "3000": watches.with_3000,
}
OTHER_PARTS = {
    "storage": "benchmarks.load.storage",
    "judges": "benchmarks.load.judges",
    "scan": "benchmarks.scan",
    "skim": "benchmarks.skim",
    "keeping": "benchmarks.keeping",
    "sampling": "benchmarks.sampling",
    "search": "benchmarks.search",
    "dashboard": "benchmarks.dashboard",
    "glance": "benchmarks.glance",
    "hosts": "benchmarks.hosts",
    "waking": "benchmarks.waking",
    "surface": "benchmarks.surface",
}
ROWS = {
    "monitor_mb": ("Three calm jobs: the local monitor's memory", "{:.0f} MB"),
    "link_mb": ("Three calm jobs: the memory that `run` adds to each", "{:.0f} MB"),
    "calm_percent": ("Three calm jobs: CPU of the monitor and the links, as a share of a core", "{:.1f}%"),
    "run_s": ("The whole of `runtend run -- true`", "{:.2f} s"),
    "start_s": ("From `runtend run` to the job's start", "{:.3f} s"),
    "start_times": ("The same, against `python -c pass`", "{:.1f} times"),
    "sidecar_s": ("CPU to start an agent session's sidecar", "{:.2f} s"),
    "idle_delay_s": ("Bad line to reminder on an idle monitor, median", "{:.2f} s"),
    "flood_times": ("A Python job that floods its output, against `cat`", "{:.2f} times"),
    "flood_delay_s": ("The fault at the end of that flood, to its reminder", "{:.2f} s"),
    "file_times": ("A job that copies 500 MB of lines to a file, against `env`", "{:.2f} times"),
    "pipe_times": ("The same, to a pipe", "{:.2f} times"),
    "supervised_10": ("Session events supervised a second, 10 to a request, against a no-op task each", "{:.1f} times"),
    "supervised_1": ("The same, 1 to a request", "{:.1f} times"),
    "accepted_10": ("Session events only accepted, 10 to a request", "{:.1f} times"),
    "accepted_1": ("The same, 1 to a request", "{:.1f} times"),
}
ROWS_FOR_EACH_SIZE = {
    "p95_s": ("bad line to reminder, p95", "{:.2f} s"),
    "unread_s": ("the oldest calm output still unread, at the end", "{:.1f} s"),
    "late_s": ("the most overdue check, at the end", "{:.1f} s"),
    "cores": ("CPU of the whole monitor", "{:.2f} cores"),
    "redis": ("Redis's CPU for each 1,000 watches", "{:.3f} cores"),
}


def all_rows() -> dict[str, tuple[str, str]]:
    """Return the words and the number format of each figure."""
    rows = dict(ROWS)
    for size in (1000, 3000):
        load = f"{size:,} watches and {size // watches.WATCHES_PER_SESSION} sessions"
        for figure, (words, form) in ROWS_FOR_EACH_SIZE.items():
            rows[f"{figure}_{size}"] = (f"{load}: {words}", form)
    return rows


def compare(measures: list[str], no_release: bool) -> None:
    names = ("release", "today")
    if no_release:
        names = ("today",)
    with builds(names) as installed:
        figures = {name: {} for name in installed}
        for measure in measures:
            for name, build in installed.items():
                print(f"measuring {measure}: {name}", file=sys.stderr, flush=True)
                figures[name] |= MEASURES[measure](build)
    print_table(figures)


def print_table(figures: dict[str, dict[str, float]]) -> None:
    headings = ["Measure", *(name.capitalize() for name in figures)]
    print(f"| {' | '.join(headings)} |")
    print("|---" * len(headings) + "|")
    for row, (words, form) in all_rows().items():
        if not any(row in found for found in figures.values()):
            continue
        cells = [words]
        for found in figures.values():
            if row in found:
                cells.append(form.format(found[row]))
            else:
                cells.append("falls behind")
        print(f"| {' | '.join(cells)} |")


def run_alone(part: str) -> None:
    print(f"measuring {part}", file=sys.stderr, flush=True)
    del sys.argv[1:]  # Some parts take arguments of their own.
    importlib.import_module(OTHER_PARTS[part]).main()


def main() -> None:
    known = [*MEASURES, *OTHER_PARTS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--no-release", action="store_true", help="measure today's code alone")
    options = parser.parse_args()
    parts = options.parts or known
    unknown = [part for part in parts if part not in known]
    if unknown:
        parser.error(f"there is no part {unknown[0]}; the parts are {', '.join(known)}")

    measures = [part for part in parts if part in MEASURES]
    if measures:
        guarded(partial(compare, measures, options.no_release))
    for part in parts:
        if part in OTHER_PARTS:
            guarded(partial(run_alone, part))


if __name__ == "__main__":
    main()
