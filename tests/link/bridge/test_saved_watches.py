import json

from runtend.link.bridge.saved_watches import SavedWatch, SavedWatches
from runtend.link.reading.cursor import Cursor
from runtend.link.sources.submissions import JobAddress
from runtend.protocol.events import Started
from runtend.system.home import Home

SPEC = Started(at=1, watch="w-1", session="s")


def load_as_saved_by_a_release(folder, **fields):
    SavedWatches(Home(folder), "s").save([SavedWatch(SPEC, [], None)])
    (file,) = folder.glob("machines/*/*sessions*/*.json")
    file.write_text(json.dumps([{"spec": SPEC.model_dump(), "logs": [], "process": None} | fields]))
    (watch,) = SavedWatches(Home(folder), "s").load()
    return watch


def test_a_remote_job_is_saved_with_its_address(tmp_path):
    watch = SavedWatch(SPEC, [], None, remote=JobAddress("container", "db;docker"))
    SavedWatches(Home(tmp_path), "s").save([watch])
    assert SavedWatches(Home(tmp_path), "s").load() == [watch]


def test_a_slurm_job_that_a_release_saved_is_still_followed(tmp_path):
    watch = load_as_saved_by_a_release(tmp_path, slurm="12")
    assert watch.remote == JobAddress("slurm", "12")


def test_a_log_keeps_the_place_that_a_release_saved(tmp_path):
    """With another mark, the log would count as rewritten, and be read again."""
    cursor = {"identity": [1, 2], "offset": 9, "mark": "__77IHN0ZXAgMQo="}
    watch = load_as_saved_by_a_release(tmp_path, log_cursors={"/train.log": cursor})
    assert watch.log_cursors == {"/train.log": Cursor((1, 2), 9, b"\xff\xfe\xfb step 1\n")}
