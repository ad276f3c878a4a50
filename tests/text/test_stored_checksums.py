"""Ratings, baselines and lessons are stored under checksums of normalised text, which carry no version.

The values here were computed by release 9043965. If one changes, what users have stored no longer matches anything.
So do not update a value: undo the change, or migrate the stored data.
"""

import pytest

from runtend.detect.jobs.history.baselines import baseline_key
from runtend.protocol.events import Started
from runtend.text.normalising.shapes import shape_of
from runtend.text.normalising.words import clue

SHAPES = [
    ("step 120/900 loss=1.25e-03 lr=+0.001", 1779906310),
    ("Mon Jan  4 09:30:05 2027 worker started", 3423060016),
    ("Tue Wed Thu Fri Sat Sun Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Monday", 3632146495),
    ("2027-01-04T09:30:05+01:00 WARNING retrying request fa9c1e at 0x7f3a", 3896052550),
    ("saved /tmp/run-k2x/model.pt and /var/folders/zz/a.pt and /data/a.pt", 335287037),
    (" 40%|─████▌   ▟■| 4/10 ⠋", 3001069822),
    ("\tKeyError: 'label'", 3954720200),
    ("第 3 轮：显存不足", 1810281191),
    ("a lone surrogate: \udcff", 1353177770),
    ("long line " * 40, 250782355),
]
CLUES = [
    ("ModuleNotFoundError: No module named 'torch'", "14ba863a"),
    ("/usr/bin/python3: No module named pytest", "bf93f15c"),
    ("E   conftest.py: KeyError: 'label'", "081e4a71"),
    ("bash: ./run.sh: Permission denied", "6e2559c7"),
    ("cc1: main.c: error: unknown type name size_t", "7684f3aa"),
    ("cannot open '/home/ada/app/conf.yml' (C:\\Users\\ada\\conf.yml)", "dc56d177"),
    ("job_4312 of commit 3fa9c1e failed on node17 with facade", "edd7b227"),
    ("an error in the index is what was at fault, and why to be for it", "5c82ce5d"),
    ("错误：找不到模块 torch，ファイル 无", "fbc81f9a"),
    ("build failed with exit code 2 status", "109b2429"),
    ("1 failed", ""),
    ("AssertionError", ""),
    ("linker error " * 40, "59e7617a"),
]


@pytest.mark.parametrize(("line", "stored"), SHAPES, ids=range(len(SHAPES)))
def test_a_line_has_the_shape_that_ratings_and_baselines_hold(line, stored):
    assert shape_of(line) == stored


@pytest.mark.parametrize(("error", "stored"), CLUES, ids=range(len(CLUES)))
def test_an_error_has_the_clue_that_its_lesson_is_filed_under(error, stored):
    assert clue(error) == stored


@pytest.mark.parametrize(
    ("command", "stored"), [("python  train.py\t--lr 0.1", "822741d14df3e3fa"), ("", "50e721e49c013f00")]
)
def test_a_job_has_the_key_that_its_baseline_is_filed_under(command, stored):
    assert baseline_key(Started(at=0, watch="w", session="s", cwd="/home/ada/app", command=command)) == stored
