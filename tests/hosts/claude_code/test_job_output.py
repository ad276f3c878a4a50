from runtend.hosts.claude_code import job_output
from runtend.hosts.claude_code.job_output import JobOutputs
from runtend.hosts.sidecar.reports import NewOutput


def test_a_late_watch_gets_the_start_and_then_the_last_words_of_a_deleted_file(tmp_path, monkeypatch):
    monkeypatch.setattr(job_output, "READ_BYTES", 6)
    path = tmp_path / "b1.output"
    outputs = JobOutputs()
    outputs.paths["b1"] = path
    with path.open("w", buffering=1) as job:
        job.write("first\nmiddle\n")
        assert outputs.read("b1", 0) == NewOutput("first\n", next=6)
        job.write("error\n")
    path.unlink()
    assert outputs.read("b1", 6) == NewOutput("error\n", next=19, lost=7)
    outputs.hold_only([])
    assert outputs.read("b1", 19).text == ""
