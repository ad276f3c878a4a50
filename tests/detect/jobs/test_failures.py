import pytest

from runtend.errors import SettingsError
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from tests.support.logs import causes, replayed


def steps(first=1, count=30):
    return [f"step {n}/900 loss={1 + 1 / n:.3f}" for n in range(first, first + count)]


def traceback(error="KeyError: 'label'", top="<module>"):
    return [
        "Traceback (most recent call last):",
        f'  File "train.py", line 80, in {top}',
        "    main()",
        '  File "data.py", line 12, in load',
        "    return row[name]",
        error,
    ]


FAULTS = [
    ("oom", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"),
    ("oom", "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 74.5 GiB"),
    ("oom", 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space'),
    ("oom", "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"),
    ("oom", "Killed"),
    ("oom", "run.sh: line 4:  8812 Killed                  python train.py"),
    ("oom", "slurmstepd: error: Detected 1 oom_kill event in StepId=77.batch"),
    ("oom", "Task 4 was killed for exceeding memory limits"),
    ("oom", "已杀死"),
    ("disk_full", "OSError: [Errno 28] No space left on device"),
    ("disk_full", "cp: 写入 'a.bin' 时出错: 设备上没有空间"),
    ("distributed_failure", "[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)"),
    ("distributed_failure", "[rank1]: RuntimeError: shapes do not match"),
    ("fatal_error", "Segmentation fault (core dumped)"),
    ("fatal_error", "段错误 (核心已转储)"),
    ("fatal_error", "thread 'main' panicked at src/main.rs:4:5:"),
    ("fatal_error", "panic: runtime error: index out of range [3] with length 2"),
    ("fatal_error", "Node.js v22.1.0"),
    ("fatal_error", "terminate called after throwing an instance of 'std::logic_error'"),
    ("fatal_error", "2026-01-02T03:04:05.678Z make[2]: *** [Makefile:9: all] Error 2"),
    ("fatal_error", "[INFO] BUILD FAILURE"),
    ("fatal_error", "slurmstepd: error: *** JOB 77 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***"),
    ("fatal_error", "ERROR: the mesh has no cells"),
]


@pytest.mark.parametrize(("kind", "line"), FAULTS)
def test_a_failure_is_reported_with_its_line(kind, line):
    (reminder,) = replayed([*steps(), line])
    assert (reminder.cause, reminder.evidence[-1]) == (kind, line)


@pytest.mark.parametrize(
    "line",
    [
        "JAVA_OPTS=-Xmx2g -XX:+HeapDumpOnOutOfMemoryError",
        "If you run out of memory, lower the batch size",
        "test_reports_no_space (DiskTest) No space left on device ... ok",
        "+ grep -q 'Segmentation fault' out.log",
        "Killed 3 stale workers",
        "No task is exceeding memory limits",
        "make: [Makefile:9: clean] Error 1 (ignored)",
        "gcc -Werror -fexceptions -c error.c",
        "Tests run: 12, Failures: 0, Errors: 0",
        "ENOSPC: System limit for number of file watchers reached",
        "Error: 0.0312",
        "Proceed (Y/n)? y",
    ],
)
def test_a_line_that_only_sounds_bad_is_not(line):
    assert causes([*steps(), line]) == []


def test_a_traceback_is_fatal_only_if_the_job_lingers():
    (reminder,) = replayed([*steps(), *traceback()])
    assert reminder.evidence[-2:] == ['File "data.py", line 12, in load', "KeyError: 'label'"]
    assert causes([*steps(), *traceback(), *steps(31)]) == []
    assert causes([*steps(), *traceback(top="upload"), *(f"copied {name}.png" for name in "abcdefghijklmnop")]) == []
    assert causes([*steps(), "Exception ignored in: <function Pool.__del__>", *traceback(top="__del__")]) == []


def test_an_out_of_memory_error_that_is_handled_is_not_fatal():
    oom = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB"
    assert causes([oom, "Trying again with batch size 16", *steps()]) == []
    assert causes([*steps(), oom, *steps(31)]) == []


@pytest.mark.parametrize("banner", [["loading the data"], ["=== run {n}/9 ==="], []])
def test_failures_hidden_by_a_shell_loop_are_one_incident(banner):
    def one_run(number, ending):
        return [*(line.format(n=number) for line in banner), *steps(count=20 + 7 * number), *ending]

    (reminder,) = replayed([line for n in range(1, 5) for line in one_run(n, traceback())] + one_run(5, []))
    assert "another run" in reminder.summary
    assert causes([line for n in range(1, 6) for line in one_run(n, ["saved"])]) == []


def test_a_job_that_exits_with_its_error_has_said_so_itself(monitor):
    told, hidden = monitor.watch(end_is_seen=True), monitor.watch(end_is_seen=True)
    for job, exit_code in ((told, 1), (hidden, 0)):
        job.log(*traceback())
        job.end(exit_code=exit_code)
    assert (told.session.causes(), hidden.session.causes()) == ([], ["fatal_error"])


def test_another_ranks_progress_does_not_excuse_a_dead_one():
    both = [f"[worker {rank}] {line}" for line in steps() for rank in (0, 1)]
    rest = [f"[worker 0] {line}" for line in steps(31)]
    (reminder,) = replayed([*both, *(f"[worker 1] {line}" for line in traceback()), *rest])
    assert "[worker 1]" in reminder.evidence[-1]


@pytest.mark.parametrize(
    "prompt",
    [
        "Do you want to continue? [Y/n] ",
        "(Pdb) ",
        "Password: ",
        "mv: overwrite 'a'? ",
        "wandb: Enter your choice: ",
        "是否继续？[y/N]： ",
    ],
)
def test_a_prompt_counts_only_while_the_job_stays_at_it(prompt):
    assert causes(f"starting\n{prompt}") == ["waiting_for_input"]
    assert causes(f"starting\n{prompt}\nworking\n") == []


@pytest.mark.parametrize("spec", [{"service": True}, {"command": "npm run dev"}, {"command": "tail -n 5 -F app.log"}])
def test_a_service_may_log_a_requests_traceback_but_not_fill_the_disk(spec):
    log = ["listening", *traceback(top="handle")]
    assert (causes(log), causes(log, **spec)) == (["fatal_error"], [])
    assert causes([*log, "No space left on device"], **spec) == ["disk_full"]


def test_users_can_add_change_and_switch_off_signatures():
    mine = {"licence": {"pattern": "no seat left", "kind": "licence", "summary": "no licence is free"}}
    (reminder,) = replayed(["[lm] no seat left"], {"signatures": mine})
    assert (reminder.cause, reminder.summary) == ("licence", "no licence is free")
    assert causes(["Killed"], {"signatures": {"killed": {"enabled": False}}}) == []
    changed = {"signatures": {"disk_full": {"unless": "/scratch"}}}
    assert causes(["/scratch: No space left on device"], changed) == []
    assert causes(["/home: No space left on device"], changed) == ["disk_full"]


@pytest.mark.parametrize(("entry", "named"), [("pattern = '(a)\\1'", "RE2"), ("enabled = false", "needs a pattern")])
def test_a_bad_signature_is_named(tmp_path, entry, named):
    (tmp_path / "runtend.toml").write_text(f"[signatures.mine]\n{entry}")
    with pytest.raises(SettingsError, match=named):
        load_settings(Home(tmp_path), {})


@pytest.mark.parametrize(
    ("fault", "healthy"),
    [
        ("curl: (28) Operation too slow", "curl: saved 28 files"),
        ("run.sh: line 9: DATA: unbound variable", "notes.txt, line 9: unbound variable"),
        ("sh: 1: bundler: not found", "bundler: not found, using the built-in one"),
        ("zcat: unexpected end of file", "zcat: warning: unexpected trailing bytes"),
        ("ERROR 403: Forbidden.", "ERROR 0.403"),
        ("Terminated", "Terminated 3 idle workers"),
        ("no header at merge.pl line 40.", "found a header at line 40."),
        ("Failed to load the plug-in", "io.py:9: UserWarning: Failed to load the plug-in"),
        ("F0102 03:04:05.678 12 io.cc:9] Failed to open it", "E0102 03:04:05.678 12 io.cc:9] Failed to open it"),
        ("2 failed, 7 passed in 1.20s", "7 passed, 2 xfailed in 1.20s"),
        ("run.sh: line 2:  8812 Aborted      ./solve", "run.sh: 8812 Aborted transactions were replayed"),
        ("got HTTP Error 502 from the hub", "mean absolute error 502"),
        ("# fail 2", "# fail 0"),
        ("CONFLICT (content): Merge conflict in a.py", "Auto-merging conflict.py"),
        ("fatal runtime error: stack overflow", "stack overflow checks: on"),
        ("The allocator ran out of memory", "The allocator ran out of memory, which is not a failure"),
        ("No space left on device", "test_io.py::test_save[No space left on device] SKIPPED (slow)"),
    ],
)
def test_last_words_are_told_from_their_look_alikes(fault, healthy):
    assert (len(causes([*steps(), fault])), causes([*steps(), healthy])) == (1, [])


def test_a_compilers_notes_belong_to_its_error():
    notes = [f"list.h:{n}:1: note: candidate {n} does not fit" for n in range(30)]
    assert causes(["a.cc:3:9: error: no match for call", *notes]) == ["fatal_error"]
    assert causes(["a.cc:3:9: warning: unused call", *notes]) == []


def test_a_complaint_is_left_behind_by_much_indented_output():
    rows = [f"   part{n}   {n * n}" for n in range(30)]
    assert causes(["ERROR: the cache is damaged", *rows[:3]]) == ["fatal_error"]
    assert causes(["ERROR: the cache is damaged", *rows]) == []


@pytest.mark.parametrize("ending", ["Done.", "Import finished in 3 s", "Training completed successfully"])
def test_closing_words_excuse_only_an_error_that_was_caught(ending):
    assert causes([*traceback(), ending]) == ["fatal_error"]
    assert causes([*traceback(top="upload"), ending]) == []


def test_a_suite_that_passes_excuses_what_its_tests_printed():
    assert causes([*traceback(top="test_load"), "4 passed in 0.31s"]) == []
    assert causes(["Error: no such user", "    at find (db.js:4:1)", "  4 passing (9ms)"]) == []
    assert causes(["Error: no such user", "  4 passing (9ms)", "  1 failing"]) == ["fatal_error"]
    assert causes(["# fail 1", "# skipped 0"]) == ["fatal_error"]


@pytest.mark.parametrize(
    "question", ["Which run is the baseline? ", "Region [eu-west]: ", "licence: (MIT) ", "(END)", "db> "]
)
def test_any_question_counts_on_a_line_left_open(question):
    assert causes(f"starting\n{question}") == ["waiting_for_input"]
    assert causes(f"starting\n{question}\n") == []


@pytest.mark.parametrize("caption", ["Loading the index: ", "Shard [3/8]: ", "eta ?, rate [00:00<?"])
def test_a_caption_left_open_is_no_question(caption):
    assert causes(f"starting\n{caption}") == []


@pytest.mark.parametrize("error", ["RuntimeError: busy, try again in 9s", "app.Refused: skipping is not allowed"])
def test_advice_in_an_uncaught_exception_is_no_recovery(error):
    assert causes(traceback(error)) == ["fatal_error"]
    assert causes([*traceback(error), "uploader: retrying"]) == []


@pytest.mark.parametrize(
    "start_up",
    [
        ["2026-01-02 03:04:05.678: E xla/cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register"],
        ["E0000 00:00:1767323045.678  12 cuda_platform.cc:51] failed call to cuInit: INTERNAL: UNKNOWN ERROR (303)"],
        ["[12:34:0102/030405.678:ERROR:gpu_init.cc(523)] Passthrough is not supported"],
        ["fatal: not a git repository (or any of the parent directories): .git"],
        ["Could not find TensorRT", "seed is 7"],
        ["ERROR: no display was found", "Loading the dataset"],
    ],
)
def test_what_libraries_say_as_they_load_may_be_followed_by_quiet_work(start_up):
    assert causes(start_up) == []


@pytest.mark.parametrize(
    "failure", ["Compilation failed", "make: *** [fast.so] Error 1", "error: could not compile `x`"]
)
def test_a_failed_build_counts_only_if_the_work_does_not_go_on(failure):
    assert causes([failure, "cleaning up", "upload: 50%|█ |", "upload: 100%|██|"]) == ["fatal_error"]
    assert causes([failure, *steps(count=100)]) == []
    assert causes([failure, "using the pure Python version instead"]) == []


@pytest.mark.parametrize("first", ["No space left on device", "Bus error (core dumped)"])
@pytest.mark.parametrize("between", [15, 270])
def test_a_later_and_different_failure_is_told_too(first, between):
    log = [first, *(f"note {word}" for word in "abcdef"), *steps(count=between), "Segmentation fault"]
    assert [reminder.evidence[-1] for reminder in replayed(log)] == [first, "Segmentation fault"]


def test_what_a_crash_brings_down_with_it_is_not():
    launcher = ["Sending process 12 closing signal SIGTERM", *traceback("ChildFailedError: train.py FAILED")]
    assert causes([*steps(), *traceback("RuntimeError: CUDA out of memory."), *launcher]) == ["oom"]


@pytest.mark.parametrize("error", ["OSError: [Errno 28] No space left on device", "MemoryError", "Segmentation fault"])
def test_what_a_test_provokes_is_excused_when_it_passes(error):
    begun = ["=== test session starts ===", "test_io.py::test_survives", *traceback(error, top="test_survives")]
    assert causes([*begun, "PASSED   [ 50%]", "test_io.py::test_slow"]) == []
    assert len(causes(begun)) == 1


@pytest.mark.parametrize(
    "line",
    [
        "Error: could not load the native extension, using the JavaScript one",
        "CUDA error: no device found. Running on CPU.",
        "ERROR: no drivers were found, the GPU will not be used.",
        "Build failed for optional dependency fsevents",
        "ERROR: could not query the sensors (non-fatal)",
    ],
)
def test_an_error_that_says_how_the_job_goes_on_may_be_followed_by_quiet_work(line):
    assert causes(["starting", line]) == []


def test_a_launchers_late_traceback_is_part_of_its_ranks_failure():
    log = [
        "[rank1]: ValueError: bad shape",
        *(f"[rank0]:   frame #{n}: c10::run" for n in range(70)),
        "Traceback (most recent call last):",
        '  File "/usr/bin/torchrun", line 8, in <module>',
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
        "train.py FAILED",
    ]
    assert causes(log) == ["distributed_failure"]
