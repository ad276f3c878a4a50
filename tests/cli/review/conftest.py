import pytest

from runtend.cli.replay.history import find_transcripts
from runtend.cli.review.one_file import review_file
from runtend.cli.review.summary import sum_up
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor


@pytest.fixture
def review(tmp_path):
    """Saves the transcripts, and reviews all that the folder then holds."""

    def reviewed(*transcripts, paths=None, oldest=0):
        for transcript in transcripts:
            transcript.save(tmp_path / f"{transcript.id}.jsonl")
        files = find_transcripts(paths or [tmp_path], 0)
        return sum_up([review_file(file, Settings(), Redactor([], {})) for file in files], oldest)

    return reviewed


@pytest.fixture
def found(review):
    """Gives the cause and the seconds of each stretch."""
    return lambda *transcripts: [(each.cause, round(each.seconds)) for each in review(*transcripts).stretches]
