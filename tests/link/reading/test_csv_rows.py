import re

import pytest

from runtend.link.reading.csv_rows import CsvRows
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Output
from runtend.text.secrets import Redactor
from tests.support.logs import causes

FORMS = {
    "plain": ("step,loss", "{step},{loss}"),
    "empty cells": ("step,train_loss,val_loss", "{step},{loss},"),
    "unnamed first column": (",step,loss", "{step},{step},{loss}"),
    "semicolons": ("step;loss;acc", "{step};{loss};0.5"),
    "decimal commas": ("step;loss;acc", "{step};{comma};0,5"),
    "quoted": ('"step","loss"', '"{step}","{loss}"'),
    "tabs": ("Step\tlr\tTraining Loss\tValidation Loss", "{step}\t\t{loss}\t"),
    "from Windows": ("\ufeffloss,step\r", "{loss},{step}\r"),
    "below a title": ("Run 7, second try\n\nstep, phase, loss", "{step}, train, {loss}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_lasting_nan_is_found_in_each_kind_of_csv_and_a_healthy_run_is_left_alone(form):
    header, row = FORMS[form]
    losses = [f"{2 * 0.95**step:.3f}" for step in range(40)] + ["nan"] * 4
    rows = [row.format(step=step, loss=loss, comma=loss.replace(".", ",")) for step, loss in enumerate(losses)]
    assert causes([header, *rows[:40]]) == []
    assert causes([header, *rows]) == ["nan_loss"]


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        (["step;loss", "1;1,234"], "step=1 loss=1.234"),
        (["step;loss", "1;1.234,5"], "step=1 loss=1234.5"),
        (["step,loss", '"1,200",0.5'], "step=1,200 loss=0.5"),
        (["step,loss", '1,"0,9"', '2,"1,234"'], "step=2 loss=1.234"),
        (["step,phase,loss", "1,warm up,0.4"], 'step=1 phase="warm up" loss=0.4'),
        (["epoch,metrics/mAP50(B)", "1,0.4"], "epoch=1 metrics/mAP50_B=0.4"),
    ],
)
def test_cells_keep_their_meaning(lines, last):
    assert list(map(CsvRows().read, lines))[-1] == last


@pytest.mark.parametrize(
    "lines",
    [
        ["id,name,age", "1,Ada,36"],
        ["step,loss", "Saving the model, please wait", "1,2,3", 'an "open quote, 4'],
        ["The loss is computed on every batch, then averaged", "1,000"],
        ["Epoch 1, loss: 0.5", "1,2"],
    ],
)
def test_other_text_stays_as_it_is(lines):
    assert list(map(CsvRows().read, lines)) == lines


def test_success_is_looked_for_in_the_row_as_written_and_a_last_row_is_sent_alike_with_or_without_its_end():
    intake = Intake("w", Redactor(), success=re.compile("^100,"))
    feed = Feed(intake, "stdout")
    feed.read(b"step,loss\n100,0.5")
    feed.read(b"\n")
    unfinished, whole = (event for event in intake.events if isinstance(event, Output))
    assert [unfinished.pending] == whole.lines == ["step=100 loss=0.5"]
    assert intake.success_seen
