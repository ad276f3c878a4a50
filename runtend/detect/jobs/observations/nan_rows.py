"""Which lines are rows of progress that show NaN, where no loss has a name: `  120   nan   nan   300.0`."""

import re

from runtend.detect.jobs.observations.line import Line

# This many in a row mean trouble, with a counter and without.
# A printed data frame also has bare numbered rows, but at most 60.
COUNTED = 8
BARE = 64

_MINIMISED = re.compile(r"(?i)loss|cost")
# A score is NaN for an empty class, which is no fault.
_SCORE = re.compile(r"(?i)acc|score|iou|dice|precision|recall|auc|f1|\bm?ap\b|class|rew")


def nan_rows_needed(line: Line) -> int:
    """Return how many lines like this in a row mean trouble, or 0 if no number of them does."""
    if line.layout.nans and _MINIMISED.search(line.body):
        return COUNTED
    if line.layout.nans < 2 or _SCORE.search(line.body):
        return 0
    if line.position:
        return COUNTED
    if line.layout.cells:
        return BARE
    return 0
