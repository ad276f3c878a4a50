from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtend.link.reading.tensorboard import EventReader
from runtend.text.secrets import Redactor
from tests.link.reading.test_following import Follower
from tests.support.tensorboard import event, record

REAL = sorted((Path(__file__).parents[2] / "data/tfevents").iterdir())


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.suffix)
def test_the_real_writers_files_are_read(path):
    assert Follower(path).lines() == ["step=1 Loss/train=2.5 lr=0.001", "step=2 Loss/train=nan lr=0.001"]


@given(st.integers(1, 90_000))
def test_any_chunks_give_the_same_lines_and_an_image_is_passed_over(chunk):
    data = event(1, loss=2) + record(bytes(70_000)) + event(300, loss=float("inf"))
    reader = EventReader(Redactor())
    lines = [line for at in range(0, len(data), chunk + 5) for line in reader.feed(data[at : at + chunk + 5])]
    assert lines == ["step=1 loss=2", "step=300 loss=inf"]


@given(st.binary(max_size=200))
def test_a_damaged_part_costs_only_itself(junk):
    assert EventReader(Redactor()).feed(junk + record(junk) + event(7, loss=1))[-1] == "step=7 loss=1"


def test_a_long_file_is_read_from_near_its_end(tmp_path):
    path = tmp_path / "events.out.tfevents.1.box"
    path.write_bytes(b"".join(event(n, loss=1) for n in range(9000)))
    lines = Follower(path).lines()
    assert (100 < len(lines) < 1000, lines[-1]) == (True, "step=8999 loss=1")
