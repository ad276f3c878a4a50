"""When a job may be stopped. Any other advice to stop is a reminder."""

from runtend.detect.jobs.state import Watch
from runtend.detect.jobs.telling.outgoing import Outgoing
from runtend.protocol.checks import Verdict
from runtend.protocol.events import Mode
from runtend.protocol.messages import STOP_ORDER
from runtend.protocol.settings import WatchSettings


def obstacle(verdict: Verdict, watch: Watch, settings: WatchSettings, mode: Mode) -> str | None:
    """Return the first reason not to stop the job, if there is one."""
    conditions = {
        "only the jev judge can stop a job": verdict.by == "jev",
        "the judge did not choose to stop it": verdict.action == "stop",
        "the score is below watch.stop_threshold": (verdict.scores or {}).get("stop", 0) >= settings.stop_threshold,
        "watch.allow_auto_stop is off": settings.allow_auto_stop,
        "the job was not started with allow-stop": watch.spec.stop_to is not None,
        "the mode is observe": mode == "act",
        "its output could not all be read": verdict.saw_output and not watch.blind and not watch.contact_lost,
    }
    return next((reason for reason, holds in conditions.items() if not holds), None)


def review(watch: Watch, settings: WatchSettings, mode: Mode, out: Outgoing) -> None:
    advice = watch.advice
    verdict = advice.stop_advice
    advice.stop_advice = None
    if advice.stop_order and advice.answer and obstacle(advice.answer, watch, settings, mode):
        out.withdraw.append(advice.stop_order)  # It must not reach a link that returns an hour later.
        advice.stop_order = None
    if not verdict or watch.ended or advice.stop_order:
        return

    reason = obstacle(verdict, watch, settings, mode)
    if reason:
        out.not_stopped = reason
        return
    advice.stop_order = out.say(
        "stop", STOP_ORDER, f"stopping the job: {why(watch)}", evidence=watch.last_lines(), to=watch.spec.stop_to
    )


def why(watch: Watch) -> str:
    chose = "the jev judge chose stop"
    answer = watch.advice.answer
    if answer and answer.scores:
        chose += f" with a score of {answer.scores['stop']:.2f}"
    return f"{chose}, and both the job and the deployment allow it"
