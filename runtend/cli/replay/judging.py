"""Asks the configured judge during a replay, where no monitor schedules it and no budget limits it."""

from runtend.cli.replay.log import Checker
from runtend.detect.jobs.state import Watch
from runtend.errors import SettingsError
from runtend.hosts.judging.installed import ask_installed
from runtend.link.sessions.host_judge import HostCallError, put_question
from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.job_check import check_job
from runtend.monitor.judges.judge import Judge
from runtend.protocol.checks import Check
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import HostAnswer, HostQuestion
from runtend.protocol.settings import JudgeSettings
from runtend.text.secrets import Redactor


def checker_for(settings: JudgeSettings, redactor: Redactor) -> Checker:
    judge: Judge | HostJudge | None
    if settings.provider == "host":
        judge = HostJudge("replay", settings)
    else:
        judge = configured_judge(settings)
    if not judge:
        raise SettingsError("--judge needs a judge: set judge.provider")

    def check(watch: Watch, now: Timestamp) -> Check | Seconds:
        result = check_job(watch, judge, None, 0, lambda: now)
        if isinstance(result, Asking):
            return result.conclude(_ask_host(result.question, redactor), now)
        return result

    return check


def _ask_host(question: HostQuestion, redactor: Redactor) -> HostAnswer:
    """Put the question to an installed host's model, as a session's link would."""
    try:
        return put_question(ask_installed, question, question.timeout_s, redactor)
    except HostCallError as error:
        return HostAnswer(id=question.id, failure=error.failure)
