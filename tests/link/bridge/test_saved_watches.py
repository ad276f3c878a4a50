import json

from runtend.link.bridge.saved_watches import SavedWatch, SavedWatches
from runtend.link.sources.submissions import JobAddress
from runtend.protocol.events import Started
from runtend.system.home import Home

SPEC = Started(at=1, watch="w-1", session="s")


def test_a_remote_job_is_saved_with_its_address(tmp_path):
    watch = SavedWatch(SPEC, [], None, remote=JobAddress("container", "db;docker"))
    SavedWatches(Home(tmp_path), "s").save([watch])
    assert SavedWatches(Home(tmp_path), "s").load() == [watch]


def test_a_slurm_job_that_a_release_saved_is_still_followed(tmp_path):
    SavedWatches(Home(tmp_path), "s").save([SavedWatch(SPEC, [], None)])
    (file,) = tmp_path.glob("machines/*/*sessions*/*.json")
    file.write_text(json.dumps([{"spec": SPEC.model_dump(), "logs": [], "process": None, "slurm": "12"}]))

    (watch,) = SavedWatches(Home(tmp_path), "s").load()
    assert watch.remote == JobAddress("slurm", "12")
