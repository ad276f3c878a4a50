"""The parts of the example host. A real one has a file for each."""

import json
import os
import shutil
import sys
import tempfile

from runtend.hosts.installing.installation import Installation
from runtend.hosts.installing.programs import run_host
from runtend.hosts.judging.process import run_apart
from runtend.hosts.sidecar.reports import NewOutput
from runtend.hosts.sidecar.session import HostSession, Waking
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.hosts.tap.scripts import scripts
from runtend.hosts.transcripts.reader import LiveReader
from runtend.hosts.trial.anthropic_messages import MessagesRequest
from runtend.hosts.trial.trial import Trial
from runtend.link.sessions.host_judge import Written
from runtend.link.sessions.raw_events import RawToolResult


class ToyInstallation(Installation):
    next_step = "Restart Toy."

    def __init__(self, host):
        super().__init__(host)
        self.place = host.home() / "plugin"

    def install(self, home, mode):
        self.place.mkdir(parents=True, exist_ok=True)
        options = ["--host=toy", f"--home={home.root}", f"--mode={mode}", f"--while-exists={self.place}"]
        server = [sys.executable, "-P", "-m", "runtend.hosts.sidecar", *options]
        (self.place / "server.json").write_text(json.dumps(server))
        for name, content in scripts(home, sys.executable, self.place).items():
            (self.place / name).write_bytes(content)

    def uninstall(self):
        was_installed = self.installed
        shutil.rmtree(self.place, ignore_errors=True)
        return was_installed

    @property
    def installed(self):
        return self.place.exists()

    @property
    def mode(self):
        return "act"

    def is_current(self):
        return True


class ToyTrial(Trial):
    wire_format = MessagesRequest

    def launch(self, scratch, model_url):
        return run_host(["toy", "chat", model_url], dict(os.environ), scratch)


class ToyTranscript(LiveReader):
    def recognises(self, row):
        return "toy_ran" in row

    def progress(self, row):
        return "seen"

    def translate(self, row):
        arguments = {"command": row["toy_ran"]}
        ok = row["status"] == 0
        return [RawToolResult(tool="bash", input=arguments, ok=ok, exit_code=row["status"], output=row["printed"])]


class ToyModel:
    def __init__(self, program, environ):
        self._program = program
        self._environ = environ

    def ask(self, system, text, timeout_s):
        printed = run_apart([self._program, "ask"], text, timeout_s, self._environ, tempfile.gettempdir())
        return Written(printed.stdout, model="toy-small")


class ToySession(HostSession):
    """Toy runs no jobs and cannot be woken, so its messages go with its hooks."""

    def attach(self, hook):
        return ToyTranscript()

    def hear(self, event):
        pass

    def look_at_jobs(self):
        pass

    def read_job(self, job, cursor):
        return NewOutput("", cursor)

    def stop_job(self, job):
        pass

    def wake(self, text):
        return Waking.NOT_SENT

    def halt(self):
        pass


class ToySidecar(Sidecar):
    job_name = "a log file"

    def new_session(self):
        return ToySession(self._bridge, self._work.put)

    def ask_model(self, system, text, timeout_s):
        return self.host.own_model("toy", os.environ)(system, text, timeout_s)
