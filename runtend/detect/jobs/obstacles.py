"""What keeps a job that is still running from a goal, so that a wait for it would last for ever."""

from dataclasses import dataclass, field, replace

from runtend.detect.jobs import kinds
from runtend.detect.jobs.state import Watch
from runtend.protocol.events import Goal
from runtend.protocol.hangs import SILENCE_S
from runtend.protocol.samples import IDLE_CORES, Sample
from runtend.protocol.wording.goal import DOWN_AFTER_AN_ERROR
from runtend.text.commands.usage import CONTAINER_TOOLS
from runtend.text.display import duration
from runtend.text.signatures import built_in_table

DOWN_AFTER_S = 8  # By then, a sample of the quiet job has shown whether it listens.
BLIND_AFTER_S = 120  # A job may load a model before it creates its log.
MUTE_SERVER_S = 30
OUT_OF_CONTACT_S = 600


@dataclass(frozen=True)
class Obstacle:
    cause: str
    summary: str
    key: str  # It stays the same for as long as the obstacle stands.
    evidence: list[str] = field(default_factory=list)


def crashed_server(watch: Watch) -> Obstacle | None:
    """Find a server whose reloader has outlived its crash. That opens no incident, since the next edit may mend it."""
    if not watch.alive or not watch.is_service or watch.quiet_s < DOWN_AFTER_S:
        return None
    sample = watch.current_sample
    if not sample or sample.cores >= IDLE_CORES or _listens(sample):
        return None

    as_any_job = replace(watch, spec=watch.spec.model_copy(update={"service": False, "not_service": True}))
    crashes = [finding for finding in as_any_job.findings() if finding.kind == kinds.FATAL_ERROR]
    # An error that it got over long ago is not among its last words.
    last_words = set(watch.last_lines(8))
    for crash in crashes:
        is_trying_again = any(map(_tells_of_a_retry, last_words.difference(crash.evidence)))
        if last_words.intersection(crash.evidence) and not is_trying_again:
            return Obstacle(crash.kind, DOWN_AFTER_AN_ERROR, f"crash {watch.last_output}", crash.evidence)
    return None


def out_of_sight(watch: Watch, goal: Goal) -> Obstacle | None:
    """Return why we could not tell if the job did reach its goal."""
    if _is_out_of_contact(watch):
        return Obstacle("lost_contact", f"nothing has come from the job's machine for {duration(OUT_OF_CONTACT_S)}", "")

    reasons = []
    if goal.until:
        reasons.append(_why_no_line_is_seen(watch))
    if goal.ready:
        reasons.append(_why_no_port_is_seen(watch))
    if reasons and all(reasons):
        return Obstacle("out_of_sight", " and ".join(reasons), "")
    return None


def _tells_of_a_retry(line: str) -> bool:
    """It may stand before its error, since standard output and standard error keep no order between them."""
    return bool(built_in_table().match(line, line).retry)


def _listens(sample: Sample) -> bool:
    return any(wait.on == "listen" for process in sample.processes for wait in process.waits)


def _is_out_of_contact(watch: Watch) -> bool:
    """Where the link that reads the job is also the one that would deliver the message, it can only have slept."""
    if not watch.contact_lost or watch.spec.resumable or watch.spec.in_terminal or not watch.verdict:
        return False
    return watch.verdict.at - watch.link_time >= OUT_OF_CONTACT_S


def _why_no_line_is_seen(watch: Watch) -> str:
    sample = watch.current_sample
    if watch.last_output is None and sample and _listens(sample) and watch.clock >= MUTE_SERVER_S:
        return "the job listens on a port, but has printed nothing: it may hold its output in a buffer"

    sources = watch.sources.values()
    if watch.waiting or not all(source.failing for source in sources):
        return ""
    since = max([watch.waited_until, *(source.changed for source in sources)])
    if watch.clock - since < BLIND_AFTER_S:
        return ""
    return "none of the job's output can be read"


def _why_no_port_is_seen(watch: Watch) -> str:
    if watch.clock < BLIND_AFTER_S:
        return ""
    if not watch.sample:
        return "the job's processes cannot be seen"
    has_a_container = any(process.name in CONTAINER_TOOLS.split("|") for process in watch.sample.processes)
    if has_a_container and watch.quiet_s >= BLIND_AFTER_S:
        return "the job runs a container, whose ports cannot be seen"
    if watch.is_service and not watch.sample.busy and watch.quiet_s >= (watch.spec.quiet_for_s or SILENCE_S):
        return f"the server has been idle for {duration(watch.quiet_s)}, and listens on no TCP port that can be seen"
    return ""
