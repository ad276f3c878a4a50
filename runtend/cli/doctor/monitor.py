"""Checks the settings, and the monitor that they lead to."""

import os
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from runtend.cli.doctor.round_trip import time_round_trip
from runtend.errors import RefusedError, RuntendError, UnreachableError
from runtend.hosts.judging.installed import ask_installed
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.desktop import describe_desktop
from runtend.link.sessions.host_judge import put_question
from runtend.protocol.judging import TRIAL_EVIDENCE, HostQuestion
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.text.secrets import Redactor

HOST_JUDGE_TIMEOUT_S = 60


class MonitorChecks:
    """`check_settings` comes first, since it makes `settings` and `client` for all later checks."""

    def __init__(self, home: Home, scratch: Path, *, on_server: bool) -> None:
        self._home = home
        self._scratch = scratch
        self._on_server = on_server

    def check_settings(self) -> str:
        self.settings = load_settings(self._home)
        if self._on_server and not os.environ.get("RUNTEND_URL"):  # It would start a second monitor, and check that.
            raise RuntendError("RUNTEND_URL is not set in this service; run `docker compose exec api runtend doctor`")
        target = choose_target(self._home)
        if self._on_server:  # Its home is a read-only folder of settings, and no link spools there.
            target = replace(target, make_spools=lambda: self._scratch)
        self.client = Client(target)

        file = self._home.settings_file
        if file.exists():
            return f"read {file}"
        return f"defaults; there is no {file}"

    def check_connection(self) -> str:
        target = self.client.target
        if target.local:
            problem = target.local.cannot_run(self.settings)
            if problem:
                raise RuntendError(problem)
        try:
            self.client.wait_for_monitor()
            user = self.client.user()
        except (RefusedError, UnreachableError) as error:
            raise RuntendError(f"{error}; {self._advice_on(error)}") from None
        if target.local and target.local.has_other_settings():
            raise RuntendError("it was started with other RUNTEND_ settings; run `runtend down` to apply yours")
        return f"{target.name}, as {user}"

    def check_round_trip(self) -> str:
        took_s = time_round_trip(self.client, self.settings)
        return f"a planted fault came back as a reminder in {took_s:.2f} s"

    def check_judge(self) -> str:
        if self.settings.judge.provider == "host" and not self._on_server:
            question = HostQuestion(id="doctor", about="job", evidence=TRIAL_EVIDENCE, timeout_s=HOST_JUDGE_TIMEOUT_S)
            answer = put_question(ask_installed, question, question.timeout_s, Redactor())
            return f"your host's model ({answer.model}) answered, using {answer.tokens} tokens"

        verdict = self.client.try_judge()
        if verdict.failure:
            raise RuntendError(f"{verdict.by}: {verdict.failure}")
        if verdict.by != "rules":
            return f"{verdict.by} ({verdict.model}) answered a worker's call, using {verdict.tokens} tokens"
        if self._on_server:
            return "none is set, so rules work alone"
        return "none is set, so rules work alone; `runtend install HOST --judge host` uses your agent's model"

    def check_destinations(self) -> str:
        # A test in a team's chat for each run of this would be a nuisance, so there only the addresses are checked.
        sends_a_test = self.client.target.local is not None
        tried = self.client.try_destinations(send=sends_a_test)
        if not tried:
            return f"none, so when an agent or a job needs you, {describe_desktop()}; `runtend notify URL` sets one"

        problems = [f"{name}: {problem}" for name, problem in tried.items() if problem]
        if problems:
            raise RuntendError("; ".join(problems))
        names = ", ".join(tried)
        if sends_a_test:
            return f"{names}: a test was sent"
        return f"{names}: `runtend notify` sends a test"

    def _advice_on(self, error: RefusedError | UnreachableError) -> str:
        if self._on_server:
            return "`docker compose logs api redis` should say why"
        if self.client.target.local:
            return "`runtend up` shows why"
        if isinstance(error, UnreachableError):
            return "check RUNTEND_URL, and that the monitor is up"
        if error.status == HTTPStatus.UNAUTHORIZED:
            return "ask an admin for a new token"
        return "check RUNTEND_URL"
