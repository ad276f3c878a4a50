"""Gives a Python job of `runtend run` the line buffering that a terminal would, and leaves no other trace.

This runs in the job's own Python, which may be of any version and need not have runtend.
"""

import os
import sys

if __name__ == "sitecustomize":
    here = os.path.dirname(__file__)
    _, _, theirs = os.environ.pop("PYTHONPATH", "").partition(os.pathsep)
    if theirs:
        os.environ["PYTHONPATH"] = theirs
    sys.path[:] = [folder for folder in sys.path if folder != here]

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(line_buffering=True)

    # The job's own, if it has one. If not, Python takes the error to mean just that.
    del sys.modules[__name__]
    import sitecustomize  # type: ignore[import-not-found]  # noqa: F401
