"""Starts the sidecar, which a host does once for each session."""

import gc

# Collections during imports find almost nothing, and cost a tenth of the start.
gc.disable()

from runtend.hosts.sidecar.process import main  # noqa: E402

gc.freeze()
gc.enable()
main()
