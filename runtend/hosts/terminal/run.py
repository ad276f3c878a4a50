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

from runtend.errors import SettingsError, UsageError
from runtend.hosts.terminal.relay.frames import Note
from runtend.hosts.terminal.relay.order import LINGER_S, STDERR, unwatched
from runtend.hosts.terminal.relayed import Relayed
from runtend.hosts.terminal.session import LeftOutError, Terminal, refuse_remote_stop
from runtend.hosts.terminal.submit import Submitter
from runtend.link.processes.exit_status import killing_signal
from runtend.link.processes.written import is_plainly_a_log
from runtend.link.reading.output_file import OutputFile
from runtend.link.reading.pipe import Pipe
from runtend.link.reading.shared_file import SharedFile
from runtend.link.sessions.agent_shell import agent_session_id
from runtend.link.sources.submissions import sources_used_by
from runtend.protocol.events import Ended
from runtend.system.home import Home
from runtend.system.logs import start_link_log
from runtend.system.relayed_job import OutputTarget
from runtend.text.commands import hands_off
from runtend.text.display import printable

log = logging.getLogger(__name__)

PATIENCE_S = 1.4  # A little less than the relay waits for us.
STOP_WITHIN_S = 20
GONE_WITHIN_S = 120  # After the job's end, whatever happens.


def main() -> None:
    _keep_to_ourselves()
    start_link_log("run")
    relay = Relayed(int(sys.argv[1]))
    try:
        _watch(relay)
    except (LeftOutError, SettingsError) as reason:
        # A person can mend a setting before the job starts. An agent should not have to.
        if isinstance(reason, SettingsError) and not (relay.announced or agent_session_id()):
            relay.say("refused", text=f"runtend: {reason}")
        else:
            relay.say("alone", text=f"runtend: the job runs unwatched ({reason})")
    except UsageError as error:
        relay.say("refused", text=f"runtend: {error}")
    except Exception as error:  # Such as a home that is out of reach.
        log.exception("the watch could not be set up")
        relay.say("alone", text=printable(unwatched(f"its watch could not be set up: {error}")))


def _keep_to_ourselves() -> None:
    """No signal for the job's process group ends us, and a crash leaves no core file in the job's folder."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in signal.pthread_sigmask(signal.SIG_BLOCK, []):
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

    ending = None
    for heard in relay:
        if isinstance(heard, tuple):
            pipes[heard[0]].write(heard[1])
        elif heard["op"] == "lost":
            pipes[heard["descriptor"]].lose(heard["bytes"])
        elif heard["op"] == "started":
            terminal.begin(command, heard["pid"], at=heard["at"], relay=relay.relay_pid)
        elif heard["op"] == "ended":
            ending = _ending(terminal.watch.id, heard)
            break
    faulthandler.dump_traceback_later(GONE_WITHIN_S, exit=True)
    if terminal.watch.spec:
        terminal.leave(ending or Ended(watch=terminal.watch.id, at=time.time(), how="abandoned"), PATIENCE_S)
    else:
        terminal.link.close()


def _add_outputs(terminal: Terminal, relay: Relayed) -> dict[int, Pipe]:
    pipes = {}
    for output in relay.outputs:
        private = _is_out_of_view(output)
        if output.kind != "file":
            pipes[output.descriptors[-1]] = terminal.watch.add_pipe(output.name, private=private)
        elif not terminal.watch.reads(output.path):
            shared = SharedFile(Home.from_environment(), output.writers, relay.relay_pid)
            terminal.watch.add_output_file(OutputFile(terminal.watch.intake, output, shared, private=private))
    return pipes


def _is_out_of_view(output: OutputTarget) -> bool:
    """A data file, or standard output that alone is thrown away or sent to a file that is not plainly a log."""
    if output.holds_data:
        return True
    if STDERR in output.descriptors:
        return False
    return output.kind == "null" or (output.kind == "file" and not is_plainly_a_log(Path(output.path)))


def _say_ready(terminal: Terminal, relay: Relayed, command: str) -> None:
    announcement, *remarks = terminal.announcement()
    if tool := hands_off(command):
        remarks.append(f"runtend: `{tool}` only hands the work on, unwatched; see `runtend watch --log`")
    text = "\n".join(remarks if relay.announced else [announcement, *remarks])
    terminal.watch.intake.note_own(f"{relay.announced}\n{text}")
    relay.clear_the_way(Home.from_environment(), terminal.monitor, in_any_folder=not terminal.settings.link.exclude)
    relay.say("ready", text=text)


def _ending(watch: str, end: Note) -> Ended:
    status: int = end["status"]
    name = killing_signal(status)
    # Whoever pressed Ctrl-C, or closed the pipe, knows why the job ended. A pipe of the job's own is another matter.
    # An agent's host cancels a command with a signal.
    by_user = status != 0 and (
        end["interrupted"]
        or (end["signalled"] and bool(agent_session_id()))
        or (name == "SIGPIPE" and end["reader_left"])
    )
    return Ended(
        watch=watch,
        at=end["at"],
        how="interrupted" if by_user else "exited",
        exit_code=status if status >= 0 else None,
        signal=name,
    )


if __name__ == "__main__":
    gc.freeze()
    try:
        main()
    finally:
        os._exit(0)  # Our threads may be waiting on a monitor that hangs.
