"""The seam between the link and the operating system. POSIX-only calls live in `posix*` and nowhere else."""

import sys

if sys.platform == "win32":
    from runtend.link.system import windows as _system
    from runtend.link.system.windows import Launcher as Launcher
else:
    from runtend.link.system import posix as _system
    from runtend.link.system.posix_launch import Launcher as Launcher

Channel = _system.Channel
Signals = _system.Signals
die_of = _system.die_of
exit_with = _system.exit_with
is_broken_pipe = _system.is_broken_pipe
is_same_output = _system.is_same_output
start_detached = _system.start_detached
tied_to_input = _system.tied_to_input
write_error = _system.write_error
