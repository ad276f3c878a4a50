"""The link of `runtend run`. The relay starts it beside the job, and the job does not depend on it."""

import faulthandler
import gc
import logging
import os
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import Literal

from runtend.errors import SettingsError, UsageError
from runtend.hosts.agent_shell import agent_session_id
from runtend.hosts.registry import HOSTS
from runtend.hosts.terminal.refusals import LeftOutError, refuse_remote_stop
from runtend.hosts.terminal.relay.frames import Note
from runtend.hosts.terminal.relay.order import LINGER_S, STDERR, unwatched
from runtend.hosts.terminal.relayed import Relayed
from runtend.hosts.terminal.session import Terminal
from runtend.hosts.terminal.submit import Submitter
from runtend.link.processes.exit_status import killing_signal
from runtend.link.processes.files.recognising import is_plainly_a_log
from runtend.link.reading.output_file import OutputFile
from runtend.link.reading.pipe import Pipe
from runtend.link.reading.shared_file import SharedFile
from runtend.link.sources.submissions import sources_used_by
from runtend.protocol.events import Ended
from runtend.system.home import Home
from runtend.system.logs import start_link_log
from runtend.system.relayed_job import OutputTarget
from runtend.text.commands import hands_off
from runtend.text.display import printable

log = logging.getLogger(__name__)

PATIENCE_S = 1.4  # This is a little less than the relay waits for us.
STOP_WITHIN_S = 20
GONE_WITHIN_S = 120  # Whatever happens, this process exits so long after the job's end.


def main() -> None:
    _shield_this_process()
    start_link_log("run")
    relay = Relayed(int(sys.argv[1]))
    try:
        _watch(relay)
    except LeftOutError as reason:
        _let_it_run_alone(relay, reason)
    except SettingsError as error:
        # A person can mend a setting before the job starts. An agent should not have to.
        if relay.announced or agent_session_id():
            _let_it_run_alone(relay, error)
        else:
            relay.say("refused", text=f"runtend: {error}")
    except UsageError as error:
        relay.say("refused", text=f"runtend: {error}")
    except Exception as error:  # The home may be out of reach, for example.
        log.exception("the watch could not be set up")
        relay.say("alone", text=printable(unwatched(f"its watch could not be set up: {error}")))


def _let_it_run_alone(relay: Relayed, reason: Exception) -> None:
    log.debug("the job runs unwatched", exc_info=reason)
    relay.say("alone", text=f"runtend: the job runs unwatched ({reason})")


def _shield_this_process() -> None:
    """Let no signal for the job's process group end us, and let a crash leave no core file in the job's folder."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        blocked_by_the_relay = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        for number in blocked_by_the_relay:
            signal.signal(number, lambda *_: None)  # Unlike SIG_IGN, a handler is not inherited by a monitor.
        signal.pthread_sigmask(signal.SIG_SETMASK, [])


def _watch(relay: Relayed) -> None:
    command = shlex.join(relay.order.command)
    options = relay.order.options
    sources = sources_used_by(command)
    if sources:
        Submitter(relay, sources).follow()
        return

    refuse_remote_stop(command, options)
    terminal = Terminal(options, relay, name=relay.order.watch)
    terminal.before_stopping = lambda: relay.say("linger", seconds=STOP_WITHIN_S + LINGER_S)
    terminal.watch.add_logs(options.logs, before_job=True)
    pipes = _add_outputs(terminal, relay)
    _say_ready(terminal, relay, command)

    ending = _follow_the_job(terminal, relay, command, pipes)
    faulthandler.dump_traceback_later(GONE_WITHIN_S, exit=True)
    if terminal.watch.spec:
        terminal.leave(ending, PATIENCE_S)
    else:  # The job never started.
        terminal.link.close()


def _follow_the_job(terminal: Terminal, relay: Relayed, command: str, pipes: dict[int, Pipe]) -> Ended:
    """Pass on what the relay reports, until the job has ended or the relay has been killed."""
    for heard in relay:
        if isinstance(heard, tuple):
            descriptor, data = heard
            pipes[descriptor].write(data)
        elif heard["op"] == "lost":
            pipes[heard["descriptor"]].lose(heard["bytes"])
        elif heard["op"] == "started":
            terminal.begin(command, heard["pid"], at=heard["at"], relay=relay.relay_pid)
        elif heard["op"] == "ended":
            return _ending(terminal.watch.id, heard)
    return Ended(watch=terminal.watch.id, at=time.time(), how="abandoned")


def _add_outputs(terminal: Terminal, relay: Relayed) -> dict[int, Pipe]:
    """Add a reader for each of the job's outputs. Return those that the relay feeds, by descriptor."""
    pipes = {}
    for output in relay.outputs:
        private = _is_out_of_view(output)
        if output.kind != "file":
            pipes[output.descriptors[-1]] = terminal.watch.add_pipe(output.name, private=private)
        elif not terminal.watch.reads(output.path):
            shared = SharedFile(Home.from_environment(), output.writers, relay.relay_pid)
            file = OutputFile(terminal.watch.intake, output, shared, private=private, copied=_will_go(output))
            terminal.watch.add_output_file(file)
    return pipes


def _will_go(output: OutputTarget) -> bool:
    """Return whether the file has no name, or is one in which a host collects a command's output for a while."""
    path = Path(output.path)
    return not path.is_file() or any(host.collects_output_in(path) for host in HOSTS)


def _is_out_of_view(output: OutputTarget) -> bool:
    """Return whether the output may be the job's data, and not text that a person was meant to read."""
    if output.holds_data:
        return True
    if STDERR in output.descriptors:
        return False
    if output.kind == "file":
        return not is_plainly_a_log(Path(output.path))
    return output.kind == "null"


def _say_ready(terminal: Terminal, relay: Relayed, command: str) -> None:
    lines = terminal.announcement()
    if relay.announced:  # The relay has printed the first line already.
        lines = lines[1:]
    tool = hands_off(command)
    if tool:
        lines.append(f"runtend: `{tool}` only hands the work on, unwatched; see `runtend watch --log`")

    text = "\n".join(lines)
    terminal.watch.intake.note_own(f"{relay.announced}\n{text}")
    relay.leave_clearance(Home.from_environment(), terminal.monitor, in_any_folder=not terminal.settings.link.exclude)
    relay.say("ready", text=text)


def _ending(watch: str, end: Note) -> Ended:
    status: int = end["status"]
    exit_code = None
    if status >= 0:
        exit_code = status
    how: Literal["exited", "interrupted"] = "exited"
    if status != 0 and _was_ended_by_its_user(end):
        how = "interrupted"
    return Ended(watch=watch, at=end["at"], how=how, exit_code=exit_code, signal=killing_signal(status))


def _was_ended_by_its_user(end: Note) -> bool:
    """Whoever pressed Ctrl-C, or closed the pipe that we write to, knows why the job has ended."""
    if end["interrupted"]:
        return True
    if end["signalled"] and agent_session_id():  # An agent's host cancels a command with a signal.
        return True
    # Without `reader_left`, the broken pipe was one of the job's own.
    return killing_signal(end["status"]) == "SIGPIPE" and bool(end["reader_left"])


if __name__ == "__main__":
    gc.freeze()
    try:
        main()
    except Exception:
        log.exception("the link has crashed")  # Python would not report it, since we exit first.
    finally:
        os._exit(0)  # Our threads may be waiting on a monitor that hangs.
