"""The cost of today's code beside that of the latest release, as a Markdown table. Linux only."""

import argparse
import sys

from benchmarks import laptop
from benchmarks.builds import builds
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
    **{
        f"{figure}_{size}": (f"{size:,} watches and {size // 5} sessions: {words}", form)
        for size in (1000, 3000)
        for figure, words, form in (
            ("p95_s", "bad line to reminder, p95", "{:.2f} s"),
            ("unread_s", "the oldest calm output still unread, at the end", "{:.1f} s"),
            ("late_s", "the most overdue check, at the end", "{:.1f} s"),
            ("cores", "CPU of the whole monitor", "{:.2f} cores"),
            ("redis", "Redis's CPU for each 1,000 watches", "{:.3f} cores"),
        )
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--no-release", action="store_true", help="measure today's code alone")
    options = parser.parse_args()
    with builds(("today",) if options.no_release else ("release", "today")) as installed:
        figures = {name: {} for name in installed}
        for measure in options.only:
            for name, build in installed.items():
                print(f"measuring {measure}: {name}", file=sys.stderr, flush=True)
                figures[name] |= MEASURES[measure](build)
    print(f"| Measure | {' | '.join(map(str.capitalize, figures))} |\n|---{'|---' * len(figures)}|")
    for row, (words, form) in ROWS.items():
        if any(row in found for found in figures.values()):
            cells = (form.format(found[row]) if row in found else "falls behind" for found in figures.values())
            print(f"| {words} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
