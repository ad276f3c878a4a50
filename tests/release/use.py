"""Some use of a monitor, which leaves it with one of everything that it stores."""

SETTINGS = """
mode = "act"
record_path = "checks.jsonl"
[watch]
first_check_s = 0.2
[supervisor]
max_steers = 7
[signatures.licence_server]
pattern = "FlexNet Licensing error"
summary = "no licence is free"
"""

# Each has a session of its own, named `of-` and the watch.
WATCHES = ("healthy", "failing", "unseen", "muted", "finished")
SESSIONS = ("looping", "steered", "learning")
PATHS = (
    "/v1/status",
    "/v1/lessons",
    "/v1/tokens",
    "/v1/settings",
    "/v1/preferences",
    *(f"/v1/watches/{watch}" for watch in WATCHES),
    *(f"/v1/sessions/{session}" for session in (*SESSIONS, "of-unseen")),
)
MISSING = "Traceback (most recent call last):\nModuleNotFoundError: No module named '{}'"


def steps(first, count, loss=None):
    return [f"step={step} loss={loss or round(2 - step / 1000, 3)}" for step in range(first, first + count)]


def bash(command, output, exit_code=0):
    result = {"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": output}
    return result | {"ok": not exit_code, "exit_code": exit_code}


FAILING_CALL = bash("make deploy", "make: *** No rule to make target 'deploy'.  Stop.", 2)


def fixed(module):
    """Return calls that leave a lesson."""
    failure = bash("python job.py", MISSING.format(module), 1)
    return [failure, failure, bash(f"pip install py{module}", "Successfully installed"), bash("python job.py", "done")]


def use(monitor):
    """Use the monitor, and return the tokens that were made."""
    opened = {"type": "session", "host": "dsh", "mode": "act", "project": "shop", "cwd": "/shop", "machine": "laptop"}
    monitor.send(
        *(opened | {"session": f"of-{watch}"} for watch in WATCHES),
        *(opened | {"session": session, "supervised": True} for session in SESSIONS),
        opened | {"session": "child", "parent": "steered", "supervised": True},
    )
    _run_jobs(monitor)
    _work(monitor)
    monitor.call("PUT", "/v1/sharing", {"project": "shop", "shared": True})
    monitor.call("PATCH", "/v1/settings", {"supervisor.cooldown_s": 900})
    monitor.call("PUT", "/v1/preferences", {"surface": {"surface.lean": True}})
    tokens = {name: monitor.call("POST", "/v1/tokens", {"name": name})["token"] for name in ("ada", "revoked")}
    monitor.call("DELETE", "/v1/tokens/revoked")
    return tokens | {"local": monitor.token}


def _run_jobs(monitor):
    started = {"type": "started", "purpose": "train", "command": "python train.py", "job": "j1", "pid": 4242}
    monitor.send(*(started | {"watch": watch, "session": f"of-{watch}"} for watch in WATCHES))
    for watch in WATCHES:
        monitor.log(watch, steps(0, 10))
    monitor.call("PUT", "/v1/mutes", {"id": "muted", "seconds": 86400})
    monitor.call("PUT", "/v1/mutes", {"rule": "zero_loss", "seconds": 86400})
    for watch in ("failing", "unseen"):
        monitor.log(watch, steps(10, 8, "nan"))
        monitor.until(lambda watch=watch: monitor.mail(f"of-{watch}"))
    monitor.see(*monitor.mail("of-failing"))
    monitor.send({"type": "ended", "watch": "finished", "how": "exited", "exit_code": 0})
    monitor.when("/v1/watches/finished", lambda status: status["outcome"])
    monitor.when("/v1/watches/failing", lambda status: status["checks"])


def _work(monitor):
    monitor.act("looping", [{"type": "user_message", "text": "Deploy the shop"}, FAILING_CALL, FAILING_CALL])
    monitor.act("steered", [FAILING_CALL] * 4)
    monitor.see(*monitor.until(lambda: monitor.mail("steered")))
    monitor.when("/v1/sessions/steered", lambda status: status["supervision"]["steers"])
    monitor.act("learning", fixed("yaml"))
    monitor.send({"type": "harvest", "session": "learning"})
    monitor.when("/v1/sessions/learning", lambda status: status["supervision"]["lessons"])
