"""The configured judge in a replay, where no monitor schedules it and no budget holds it."""

from runtend.cli.replay.log import Checker
from runtend.detect.jobs.state import Watch
from runtend.errors import SettingsError
from runtend.hosts.models import ask_installed
from runtend.link.sessions.host_judge import HostCallError, put_question
from runtend.monitor.judges import configured_judge
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.job_check import check_job
from runtend.protocol.checks import Check
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import HostAnswer
from runtend.protocol.settings import JudgeSettings
from runtend.text.secrets import Redactor


def checker_for(settings: JudgeSettings, redactor: Redactor) -> Checker:
    if not (judge := HostJudge("replay", settings) if settings.provider == "host" else configured_judge(settings)):
        raise SettingsError("--judge needs a judge: set judge.provider")

    def check(watch: Watch, now: Timestamp) -> Check | Seconds:
        if not isinstance(result := check_job(watch, judge, None, 0, lambda: now), Asking):
            return result
        try:
            answer = put_question(ask_installed, result.question, result.question.timeout_s, redactor)
        except HostCallError as error:
            answer = HostAnswer(id=result.question.id, failure=error.failure)
        return result.conclude(answer, now)

    return check
